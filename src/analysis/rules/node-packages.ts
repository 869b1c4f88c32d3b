import { packageOf } from "../../core/dependencies/names.ts";
import type { Change } from "../../core/fixes/change.ts";
import type { Import } from "../../core/protocol/evidence.ts";
import { baseName, explicitPathFrom, folderOf } from "../../core/text/posix-path.ts";
import { type Facts, replacingAt, respecifying } from "./facts.ts";
import { installDependencies, installIn, managerOf } from "./installing.ts";
import { besideOther, offerNear } from "./misspelling.ts";
import { CERTAIN, type Finding, finding, LAST_RESORT, LIKELY, POSSIBLE, type Rule } from "./rule.ts";

const NOT_FOUND = [
  /Cannot find (?:module|package) '(?<specifier>[^']+)'(?:(?: (?:imported )?from '?|\nRequire stack:\n- )(?<importer>[^'\n]+))?/,
  /Directory import '(?<specifier>[^']+)' is not supported resolving ES modules imported from (?<importer>.+)/,
  /(?:Can't resolve|Could not resolve|[Ff]ailed to resolve import) ["'](?<specifier>[^"']+)["'](?: from "(?<importer>[^"]+)")?/,
  /Failed to load url (?<specifier>\S+) \(resolved id: \S+\) in (?<importer>.+?)\. Does/,
];

const missingPackage: Rule = {
  matches: NOT_FOUND,
  asks: (clue) => ({
    imports: [baseName(clue("specifier"))],
    npmPackages: [packageOf(clue("specifier")) ?? ""],
    files: [clue("importer")],
  }),
  explain(clue, facts) {
    const specifier = clue("specifier");
    const name = packageOf(specifier);
    if (name === undefined || /^[A-Z]:/.test(specifier)) return undefined;
    const fact = facts.package(name);
    if (!fact) {
      const text = `See whether ${name} is declared and installed here before installing anything. A file of the project's needs ./ before its name.`;
      return finding(null, { text, command: `npm ls ${name}`, confidence: POSSIBLE });
    }
    if (fact.installedIn.length > 0) return undefined;
    return declaredOnly(name, facts) ?? localFile(specifier, facts) ?? misspeltOrUndeclared(name, facts);
  },
};

const missingFile: Rule = {
  matches: [...NOT_FOUND, /^TS2834: /],
  asks: (clue) => ({ files: [clue("importer")], imports: [baseName(clue("specifier"))] }),
  explain(clue, facts) {
    const wanted = baseName(clue("specifier") || (/["'](\.[^"']*)["']/.exec(facts.line)?.[1] ?? ""));
    const { outline, found } =
      facts.importWhere(({ specifier }) => specifier.startsWith(".") && baseName(specifier) === wanted) ?? {};
    if (!outline || !found?.corrected) return undefined;
    const { specifier, corrected, leadsTo } = found;
    const change = (each: Import): Change => respecifying(outline, each, each.corrected ?? "");

    if (leadsTo !== "file") {
      const slip = corrected.toLowerCase() === specifier.toLowerCase() ? ", and case matters on this file system" : "";
      const asSlip = finding(`${outline.path} imports ${specifier}, but the file is at ${corrected}${slip}.`, {
        text: `Import ${corrected} instead.`,
        changes: [change(found)],
        confidence: CERTAIN,
      });
      const { difference } = facts.spelling.comparePaths(withoutEnding(specifier), withoutEnding(corrected));
      return offerNear({ written: specifier, existing: corrected, difference }, asSlip);
    }
    if (corrected === specifier) {
      if (!found.file?.match(/\.[cm]?tsx?$/)) return undefined;
      return finding(
        `Only the TypeScript source ${found.file} exists, and this runner does not map ${specifier} to it.`,
        {
          text: "Build the project first and run the output, or run the source with tsx.",
          confidence: POSSIBLE,
        },
      );
    }
    const alike = outline.imports.filter(
      (each) => each.file && each.corrected !== each.specifier && !/\.\w+$/.test(baseName(each.specifier)),
    );
    return finding(
      `${outline.path} imports ${specifier}, and Node needs the full file name here, with its extension: ${corrected}.`,
      {
        text: "Spell out each relative import's file name and extension.",
        changes: (outline.system === "esm" && alike.length > 0 ? alike : [found]).map(change),
        confidence: CERTAIN,
      },
    );
  },
};

const missingScript: Rule = {
  matches: [/Missing script: "?(?<script>\w[\w:.-]*)/, /Command "(?<script>\w[\w:.-]*)" not found/],
  asks: (clue) => ({ literals: [clue("script")] }),
  explain(clue, facts) {
    const script = clue("script");
    const [own, ...others] = facts.manifests("npm");
    const elsewhere = others.find(({ scripts = {} }) => Object.hasOwn(scripts, script));
    if (elsewhere) {
      return finding(`The script ${script} is in ${elsewhere.path}, not in the package.json where npm ran.`, {
        text: "Run it in that package.",
        command: `npm --prefix ${facts.argument(folderOf(elsewhere.path))} run ${script}`,
        confidence: CERTAIN,
      });
    }
    const near = facts.spelling.findNear(script, Object.keys(own?.scripts ?? {}));
    if (!own || !near || !/^[\w:.-]+$/.test(near.existing)) return undefined;
    const meant = near.existing;
    const changes = facts
      .mentions(script)
      .filter(({ text }) => /\b(?:npm|pnpm|yarn)\b/.test(text))
      .map((at) => replacingAt(at, script, meant));
    const asSlip = finding(`${script} is a misspelling: the script in ${own.path} is ${meant}.`, {
      text: `Run ${meant}.`,
      ...(changes.length > 0 ? { changes } : { command: `${managerOf(facts)} run ${meant}` }),
      confidence: CERTAIN,
    });
    return offerNear(near, asSlip);
  },
};

const wrongFolder: Rule = {
  matches: [/ENOENT.*open '(?<folder>.*)[\\/]package\.json'/],
  asks: (clue) => ({ paths: [`${clue("folder")}/package.json`] }),
  explain(clue, facts) {
    const found = facts.path(`${clue("folder")}/package.json`)?.namesakes ?? [];
    const [script = "<script>"] = /(?<=^npm )(?:run )?[\w:-]+$/.exec(facts.request.reproCommand ?? "") ?? [];
    const command = (folder: string): string => `npm --prefix ${folder} ${script.replace("<", "run <")}`;
    if (found.length === 0) {
      const text = "npm ran in a folder with no package.json. Point it at the folder that has one.";
      return finding(null, { text: `${text} For example: ${command("<folder>")}`, confidence: POSSIBLE });
    }
    return finding(
      `npm ran in the wrong folder: the package.json is at ${found.join(" or ")}.`,
      ...found.map((path) => ({
        text: `Point npm at ${folderOf(path) || "the root"}, as in: ${command(facts.argument(folderOf(path)))}`,
        confidence: found.length === 1 ? CERTAIN : POSSIBLE,
      })),
    );
  },
};

export const NODE_PACKAGE_RULES = [missingPackage, missingFile, missingScript, wrongFolder];

function declaredOnly(name: string, facts: Facts): Finding | undefined {
  const declared = facts.dependencies("npm").find((each) => each.name === name);
  if (!declared) return undefined;
  const state = facts.evidence.environment?.hasNodeModules ? "node_modules lacks it" : "there is no node_modules";
  const cause = `${name} is declared in ${declared.manifest} but not installed: ${state}.`;
  return finding(cause, installDependencies(declared.manifest, CERTAIN, facts));
}

function localFile(specifier: string, facts: Facts): Finding | undefined {
  const { outline, found } = facts.importWhere((each) => each.specifier === specifier) ?? {};
  const [namesake, another] = facts.package(specifier)?.localFiles.filter((path) => path !== outline?.path) ?? [];
  if (!outline || !found || found.leadsTo === "unknown") return undefined;
  const elsewhere = namesake && !another ? explicitPathFrom(folderOf(outline.path), namesake) : undefined;
  const path = found.corrected ?? elsewhere?.replace(/\.([cm]?)tsx?$/, ".$1js");
  if (!path) return undefined;
  return finding(
    `${specifier} is a local file, not a package. Without a relative path it is looked for in node_modules.`,
    {
      text: `Import it as ${path}.`,
      changes: [respecifying(outline, found, path)],
      confidence: found.corrected ? CERTAIN : POSSIBLE,
    },
  );
}

function withoutEnding(specifier: string): string {
  return specifier.replace(/[?#].*/, "").replace(/(?:\/index)?(?:(?:\.d)?\.(?:[cm]?[jt]sx?|json))?$/, "");
}

function misspeltOrUndeclared(name: string, facts: Facts): Finding {
  const declared = facts.dependencies("npm").map((each) => each.name);
  const near = facts.spelling.findNear(name, declared) ?? facts.spelling.findNear(name, [facts.package(name)?.nearest]);
  const { outline, found } = facts.importWhere(({ specifier }) => packageOf(specifier) === name) ?? {};
  if (!near || near.difference === "different") return besideOther(undeclared(name, facts), near);
  const meant = near.existing;
  if (!outline || !found || (found.specifier !== name && !declared.includes(meant))) return undeclared(name, facts);
  const asSlip = finding(`${name} is neither declared nor installed. It is a misspelling of ${meant}, which is.`, {
    text: `Import ${meant}.`,
    changes: [respecifying(outline, found, meant, name)],
    confidence: declared.includes(meant) ? CERTAIN : LIKELY,
  });
  return offerNear(near, asSlip);
}

function undeclared(name: string, facts: Facts): Finding {
  const manifests = facts.manifests("npm");
  const unread = manifests.find((each) => each.unread);
  const command = `${managerOf(facts)} ${managerOf(facts) === "npm" ? "install" : "add"} ${name}`;
  if (unread) {
    return finding(`${name} is not installed. ${unread.path} could not be read, so it may or may not be declared.`, {
      text: `Mend ${unread.path} if it is broken, then install the project's dependencies.`,
      command: installIn(unread.path, facts),
      confidence: POSSIBLE,
    });
  }
  // An alias that is wrongly configured also looks like this, and so does a dependency's own import.
  const isPlain = facts.importWhere(({ specifier, leadsTo }) => packageOf(specifier) === name && leadsTo === "nothing");
  const where = manifests.map(({ path }) => path).join(" or ") || "any package.json";
  return finding(`${name} is not declared in ${where}, and is not installed.`, {
    text: `Add ${name} to the dependencies, once you have seen that it is the package you mean.`,
    command,
    confidence: isPlain ? LIKELY : LAST_RESORT,
  });
}

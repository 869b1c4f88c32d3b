import { parsePackageName } from "../../core/dependencies/names.ts";
import type { Change } from "../../core/fixes/change.ts";
import type { Import } from "../../core/protocol/evidence.ts";
import { baseName, explicitPathFrom, parentFolder } from "../../core/text/posix-path.ts";
import { type Facts, replaceAt, replaceSpecifier } from "./facts.ts";
import { buildNodeInstall, findNodeManager, installDependencies } from "./installing.ts";
import { explainNearName, mentionNearName } from "./misspelling.ts";
import { CERTAIN, type Explanation, LAST_RESORT, LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";

const NOT_FOUND = [
  /Cannot find (?:module|package) '(?<specifier>[^']+)'(?:(?: (?:imported )?from '?|\nRequire stack:\n- )(?<importer>[^'\n]+))?/,
  /Directory import '(?<specifier>[^']+)' is not supported resolving ES modules imported from (?<importer>.+)/,
  /(?:Can't resolve|Could not resolve|[Ff]ailed to resolve import) ["'](?<specifier>[^"']+)["'](?: from "(?<importer>[^"]+)")?/,
  /Failed to load url (?<specifier>\S+) \(resolved id: \S+\) in (?<importer>.+?)\. Does/,
];

const missingPackage: Rule = {
  matches: NOT_FOUND,
  asks: (group) => ({
    imports: [baseName(group("specifier"))],
    npmPackages: [parsePackageName(group("specifier")) ?? ""],
    files: [group("importer")],
  }),
  explain(group, facts) {
    const specifier = group("specifier");
    const name = parsePackageName(specifier);
    if (name === undefined || /^[A-Z]:/.test(specifier)) return undefined;
    const fact = facts.package(name);
    if (!fact) {
      const text = `See whether ${name} is declared and installed here before installing anything. A file of the project's needs ./ before its name.`;
      return toExplanation(null, { text, command: `npm ls ${name}`, confidence: POSSIBLE });
    }
    if (fact.installedIn.length > 0) return undefined;
    return explainNotInstalled(name, facts) ?? explainLocalFile(specifier, facts) ?? explainUnknownPackage(name, facts);
  },
};

const missingFile: Rule = {
  matches: [...NOT_FOUND, /^TS2834: /],
  asks: (group) => ({ files: [group("importer")], imports: [baseName(group("specifier"))] }),
  explain(group, facts) {
    const wanted = baseName(group("specifier") || (/["'](\.[^"']*)["']/.exec(facts.line)?.[1] ?? ""));
    const { outline, found } =
      facts.findImport(({ specifier }) => specifier.startsWith(".") && baseName(specifier) === wanted) ?? {};
    if (!outline || !found?.corrected) return undefined;
    const { specifier, corrected, leadsTo } = found;
    const change = (each: Import): Change => replaceSpecifier(outline, each, each.corrected ?? "");

    if (leadsTo !== "file") {
      const slip = corrected.toLowerCase() === specifier.toLowerCase() ? ", and case matters on this file system" : "";
      const asSlip = toExplanation(`${outline.path} imports ${specifier}, but the file is at ${corrected}${slip}.`, {
        text: `Import ${corrected} instead.`,
        changes: [change(found)],
        confidence: CERTAIN,
      });
      const { difference } = facts.spelling.comparePaths(withoutEnding(specifier), withoutEnding(corrected));
      return explainNearName({ written: specifier, existing: corrected, difference }, asSlip);
    }
    if (corrected === specifier) {
      if (!found.file?.match(/\.[cm]?tsx?$/)) return undefined;
      const cause = `Only the TypeScript source ${found.file} exists, and this runner does not map ${specifier} to it.`;
      return toExplanation(cause, {
        text: "Build the project first and run the output, or run the source with tsx.",
        confidence: POSSIBLE,
      });
    }
    const alike = outline.imports.filter(
      (each) => each.file && each.corrected !== each.specifier && !/\.\w+$/.test(baseName(each.specifier)),
    );
    const cause = `${outline.path} imports ${specifier}, and Node needs the full file name here, with its extension: ${corrected}.`;
    return toExplanation(cause, {
      text: "Spell out each relative import's file name and extension.",
      changes: (outline.system === "esm" && alike.length > 0 ? alike : [found]).map(change),
      confidence: CERTAIN,
    });
  },
};

const missingScript: Rule = {
  matches: [/Missing script: "?(?<script>\w[\w:.-]*)/, /Command "(?<script>\w[\w:.-]*)" not found/],
  asks: (group) => ({ literals: [group("script")] }),
  explain(group, facts) {
    const script = group("script");
    const [own, ...others] = facts.manifests("npm");
    const elsewhere = others.find(({ scripts = {} }) => Object.hasOwn(scripts, script));
    if (elsewhere) {
      return toExplanation(`The script ${script} is in ${elsewhere.path}, not in the package.json where npm ran.`, {
        text: "Run it in that package.",
        command: `npm --prefix ${facts.toArgument(parentFolder(elsewhere.path))} run ${script}`,
        confidence: CERTAIN,
      });
    }
    const near = facts.spelling.findNear(script, Object.keys(own?.scripts ?? {}));
    if (!own || !near || !/^[\w:.-]+$/.test(near.existing)) return undefined;
    const meant = near.existing;
    const changes = facts
      .mentions(script)
      .filter(({ text }) => /\b(?:npm|pnpm|yarn)\b/.test(text))
      .map((at) => replaceAt(at, script, meant));
    const asSlip = toExplanation(`${script} is a misspelling: the script in ${own.path} is ${meant}.`, {
      text: `Run ${meant}.`,
      ...(changes.length > 0 ? { changes } : { command: `${findNodeManager(facts)} run ${meant}` }),
      confidence: CERTAIN,
    });
    return explainNearName(near, asSlip);
  },
};

const wrongFolder: Rule = {
  matches: [/ENOENT.*open '(?<folder>.*)[\\/]package\.json'/],
  asks: (group) => ({ paths: [`${group("folder")}/package.json`] }),
  explain(group, facts) {
    const found = facts.path(`${group("folder")}/package.json`)?.namesakes ?? [];
    const [script = "<script>"] = /(?<=^npm )(?:run )?[\w:-]+$/.exec(facts.request.reproCommand ?? "") ?? [];
    const command = (folder: string): string => `npm --prefix ${folder} ${script.replace("<", "run <")}`;
    if (found.length === 0) {
      const text = "npm ran in a folder with no package.json. Point it at the folder that has one.";
      return toExplanation(null, { text: `${text} For example: ${command("<folder>")}`, confidence: POSSIBLE });
    }
    return toExplanation(
      `npm ran in the wrong folder: the package.json is at ${found.join(" or ")}.`,
      ...found.map((path) => ({
        text: `Point npm at ${parentFolder(path) || "the root"}, as in: ${command(facts.toArgument(parentFolder(path)))}`,
        confidence: found.length === 1 ? CERTAIN : POSSIBLE,
      })),
    );
  },
};

export const NODE_PACKAGE_RULES = [missingPackage, missingFile, missingScript, wrongFolder];

function explainNotInstalled(name: string, facts: Facts): Explanation | undefined {
  const declared = facts.dependencies("npm").find((each) => each.name === name);
  if (!declared) return undefined;
  const state = facts.evidence.environment?.hasNodeModules ? "node_modules lacks it" : "there is no node_modules";
  const cause = `${name} is declared in ${declared.manifest} but not installed: ${state}.`;
  return toExplanation(cause, installDependencies(declared.manifest, CERTAIN, facts));
}

function explainLocalFile(specifier: string, facts: Facts): Explanation | undefined {
  const { outline, found } = facts.findImport((each) => each.specifier === specifier) ?? {};
  const [namesake, another] = facts.package(specifier)?.localFiles.filter((path) => path !== outline?.path) ?? [];
  if (!outline || !found || found.leadsTo === "unknown") return undefined;
  const elsewhere = namesake && !another ? explicitPathFrom(parentFolder(outline.path), namesake) : undefined;
  const path = found.corrected ?? elsewhere?.replace(/\.([cm]?)tsx?$/, ".$1js");
  if (!path) return undefined;
  const cause = `${specifier} is a local file, not a package. Without a relative path it is looked for in node_modules.`;
  return toExplanation(cause, {
    text: `Import it as ${path}.`,
    changes: [replaceSpecifier(outline, found, path)],
    confidence: found.corrected ? CERTAIN : POSSIBLE,
  });
}

function withoutEnding(specifier: string): string {
  return specifier.replace(/[?#].*/, "").replace(/(?:\/index)?(?:(?:\.d)?\.(?:[cm]?[jt]sx?|json))?$/, "");
}

function explainUnknownPackage(name: string, facts: Facts): Explanation {
  const declared = facts.dependencies("npm").map((each) => each.name);
  const near = facts.spelling.findNear(name, declared) ?? facts.spelling.findNear(name, [facts.package(name)?.nearest]);
  const { outline, found } = facts.findImport(({ specifier }) => parsePackageName(specifier) === name) ?? {};
  if (!near || near.difference === "different") return mentionNearName(explainUndeclared(name, facts), near);
  const meant = near.existing;
  if (!outline || !found || (found.specifier !== name && !declared.includes(meant)))
    return explainUndeclared(name, facts);
  const cause = `${name} is neither declared nor installed. It is a misspelling of ${meant}, which is.`;
  const asSlip = toExplanation(cause, {
    text: `Import ${meant}.`,
    changes: [replaceSpecifier(outline, found, meant, name)],
    confidence: declared.includes(meant) ? CERTAIN : LIKELY,
  });
  return explainNearName(near, asSlip);
}

function explainUndeclared(name: string, facts: Facts): Explanation {
  const manifests = facts.manifests("npm");
  const unread = manifests.find((each) => each.unread);
  const command = `${findNodeManager(facts)} ${findNodeManager(facts) === "npm" ? "install" : "add"} ${name}`;
  if (unread) {
    const cause = `${name} is not installed. ${unread.path} could not be read, so it may or may not be declared.`;
    return toExplanation(cause, {
      text: `Mend ${unread.path} if it is broken, then install the project's dependencies.`,
      command: buildNodeInstall(unread.path, facts),
      confidence: POSSIBLE,
    });
  }
  // An alias that is wrongly configured also looks like this, and so does a dependency's own import.
  const isPlain = facts.findImport(
    ({ specifier, leadsTo }) => parsePackageName(specifier) === name && leadsTo === "nothing",
  );
  const where = manifests.map(({ path }) => path).join(" or ") || "any package.json";
  return toExplanation(`${name} is not declared in ${where}, and is not installed.`, {
    text: `Add ${name} to the dependencies, once you have seen that it is the package you mean.`,
    command,
    confidence: isPlain ? LIKELY : LAST_RESORT,
  });
}

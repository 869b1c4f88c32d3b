import { findDistribution, provides } from "../../core/dependencies/names.ts";
import type { Import, PackageFact } from "../../core/protocol/evidence.ts";
import { parentFolder, pathFrom } from "../../core/text/posix-path.ts";
import type { NearName } from "../spelling/spelling.ts";
import { type Facts, insertLines, replaceAt, replaceSpecifier } from "./facts.ts";
import { buildPythonAdd, findPython, installDependencies } from "./installing.ts";
import { explainNearName, mentionNearName } from "./misspelling.ts";
import { CERTAIN, type Explanation, LIKELY, POSSIBLE, type Proposal, type Rule, toExplanation } from "./rule.ts";

const missingModule: Rule = {
  matches: [/No module named '?(?<module>(?<top>\w+)[\w.]*)/],
  asks: (group) => ({
    pythonModules: [group("top")],
    names: [group("top")],
    imports: group("module").split(".").slice(-1),
    literals: ["[tool.pytest", "[pytest]"],
  }),
  explain(group, facts) {
    const [module, top] = [group("module"), group("top")];
    const fact = facts.package(top);
    if (!fact) return toExplanation(null, proposeInterpreterCheck(top));
    if (module !== top) {
      const found = explainMisspelling(module, facts);
      return found?.isFallback ? (explainShadowing(top, facts) ?? found) : (found ?? explainShadowing(top, facts));
    }
    if (fact.isStandard) return undefined;
    return (
      explainOtherInterpreter(fact, facts) ??
      explainNotInstalled(top, facts) ??
      explainLocalModule(fact, facts) ??
      explainMisspelling(top, facts) ??
      mentionNearName(explainUndeclared(top, facts), findNearPackage(top, facts))
    );
  },
};

const shadowedModule: Rule = {
  matches: [
    /module '(?<top>\w+)'(?: from '.*')? has no attribute/,
    /cannot import name '\w+' from (?:\w+ \w+ module )?'(?<top>\w+)'/,
  ],
  asks: (group) => ({ pythonModules: [group("top")] }),
  explain: (group, facts) => explainShadowing(group("top"), facts),
};

const circularImport: Rule = {
  matches: [/partially initialized module '(?<module>[\w.]+)'.*circular import/],
  explain(_, { evidence }) {
    const [inner, outer] = new Set(evidence.sources.map(({ path }) => path));
    if (!inner || !outer) return undefined;
    const cause = `The import is circular: ${outer} imports ${inner} while it loads, and ${inner} needs a name that is not defined yet.`;
    return toExplanation(cause, {
      text: `Move that import in ${inner} into the function that uses it, or move what both need into a third module.`,
      confidence: LIKELY,
    });
  },
};

const runAsScript: Rule = {
  matches: [/attempted relative import with no known parent package/],
  explain(_, facts) {
    const module = facts.source && pathFrom(facts.cwd, facts.source.path).replace(/^src\/|\.py$/g, "");
    if (!module || !/^\w+(?:\/\w+)+$/.test(module)) return undefined;
    const cause = `${facts.source?.path} was run as a script, so Python does not know that it is in a package.`;
    return toExplanation(cause, {
      text: "Run it as a module.",
      command: `python3 -m ${module.replaceAll("/", ".")}`,
      confidence: LIKELY,
    });
  },
};

const oneLiner: Rule = {
  matchesWholeText: true,
  matches: [/^\s*File "<string>", line 1\n(?:.*\n){0,2}(?:Syntax|Indentation)Error/],
  explain: () =>
    toExplanation(
      "The code given to python -c never ran: it did not parse. Often the shell has rewritten its quotes, or a statement such as for or if follows a semicolon.",
      { text: "Save the code to a file and run that.", confidence: LIKELY },
      { text: "Pipe it in as a literal block: python3 - <<'EOF', the code, then EOF.", confidence: LIKELY },
      { text: "Give each statement a line of its own.", confidence: POSSIBLE },
    ),
};

export const PYTHON_MODULE_RULES = [missingModule, shadowedModule, circularImport, runAsScript, oneLiner];

function proposeInterpreterCheck(module: string): Proposal {
  return {
    text: `Before installing anything, see which Python runs and whether it finds ${module}. It may be installed for another interpreter, be a file of the project's, or be misspelt.`,
    command: `python3 -c "import sys, importlib.util as u; print(sys.executable, u.find_spec('${module}'))"`,
    confidence: POSSIBLE,
  };
}

function explainOtherInterpreter({ name, installedIn }: PackageFact, facts: Facts): Explanation | undefined {
  const virtualenv = installedIn.find((label) => label !== "system");
  if (virtualenv === undefined) {
    // With a virtualenv of its own, the project is meant to install it there.
    if (installedIn.length === 0 || facts.evidence.environment?.virtualenvs.length) return undefined;
    return toExplanation(
      `${name} is installed for the Python on the relay's PATH, so the command ran under another interpreter.`,
      proposeInterpreterCheck(name),
    );
  }
  const python = findPython(facts, virtualenv);
  const rerun = /^(?:\S*\/)?(?:python[\d.]*|py) (?<rest>.*)|^(?<tool>pytest\b.*)/.exec(
    facts.request.reproCommand ?? "",
  )?.groups;
  const cause = `${name} is installed in the virtualenv ${virtualenv}, but the command ran under another interpreter.`;
  return toExplanation(cause, {
    text: `Run it with ${python}, or activate that virtualenv first. Nothing needs installing.`,
    command: rerun && `${python} ${rerun.rest ?? `-m ${rerun.tool}`}`,
    confidence: CERTAIN,
  });
}

function explainNotInstalled(module: string, facts: Facts): Explanation | undefined {
  const declared = facts.dependencies("python").find(({ name }) => provides(name, module));
  if (!declared || declared.installed) return undefined;
  const [virtualenv] = facts.evidence.environment?.virtualenvs ?? [];
  const where = virtualenv ? ` in ${virtualenv}` : ", and the project has no virtualenv";
  const cause = `${declared.name} is declared in ${declared.manifest} but not installed${where}.`;
  return toExplanation(cause, installDependencies(declared.manifest, virtualenv ? CERTAIN : LIKELY, facts));
}

function explainLocalModule({ name, localFiles }: PackageFact, facts: Facts): Explanation | undefined {
  const file = localFiles.find((path) => path !== facts.source?.path);
  if (!file) return undefined;
  const folder = file.slice(0, Math.max(`/${file}`.search(new RegExp(`/${name}(?:/|\\.py$)`)) - 1, 0));
  const cause = `${name} is a local module (${file}), not a package to install, and ${folder || "the project's root"} is not on sys.path.`;
  const command = facts.request.reproCommand;
  const onPath: Proposal = {
    text: `Put that folder on the path with PYTHONPATH=${facts.toArgument(folder)}, or run from it with python3 -m.`,
    command: command && `PYTHONPATH=${facts.toArgument(folder)} ${command}`,
    confidence: LIKELY,
  };

  const settings = [...facts.mentions("[tool.pytest"), ...facts.mentions("[pytest]")].find(({ text }) =>
    /^\[(?:tool\.)?pytest(?:\.ini_options)?\]$/.test(text),
  );
  const forPytest: Proposal | false | undefined = settings &&
    /^E {2,}/m.test(facts.request.text) && {
      text: "Tell pytest to put that folder on the path.",
      changes: [insertLines(settings.file, settings.line + 1, writePythonPath(settings.file, folder))],
      confidence: LIKELY,
    };

  // Python starts from the entry script's folder, or under -m and pytest from the working folder.
  const isScript = !/runpy|pytest|unittest|^E {2,}/m.test(facts.request.text);
  const start = isScript ? parentFolder(facts.evidence.sources.at(-1)?.path ?? "") : facts.cwd;
  const parent = pathFrom(start, folder).replaceAll("/", ".");
  const { outline, found } = facts.findImport(({ specifier }) => specifier.split(".")[0] === name) ?? {};
  if (!outline || !found || !/^\w[\w.]*$/.test(parent) || /^src\b/.test(parent))
    return toExplanation(cause, forPytest, onPath);

  const at = { file: outline.path, line: found.line };
  const isWhole = found.names[0]?.imported === "*" && facts.lineAt(at.file, at.line)?.trim().startsWith("import");
  if (isWhole && found.specifier !== name) return toExplanation(cause, forPytest, onPath);
  const change = isWhole
    ? replaceAt(at, `import ${name}`, `from ${parent} import ${name}`)
    : replaceAt(at, `from ${found.specifier}`, `from ${parent}.${found.specifier}`);
  return toExplanation(
    cause,
    { text: `Import it through its package, ${parent}.`, changes: [change], confidence: LIKELY },
    { ...onPath, confidence: POSSIBLE },
  );
}

function writePythonPath(settings: string, folder: string): string {
  const path = pathFrom(parentFolder(settings), folder);
  return `pythonpath = ${settings.endsWith(".toml") ? JSON.stringify([path]) : path}`;
}

function explainMisspelling(module: string, facts: Facts): Explanation | undefined {
  const namesModule = ({ specifier }: Import): boolean =>
    `${specifier}.`.startsWith(`${module}.`) ||
    (specifier.startsWith(".") && module.endsWith(specifier.replace(/^\.+/, ".")));
  const { outline, found } = facts.findImport(namesModule) ?? {};
  if (!outline || !found) return undefined;
  const near = found.corrected
    ? compareModules(found.specifier, found.corrected, facts)
    : findNearPackage(module, facts);
  // If the similar package is a different one, this package should be installed, which a later rule proposes.
  if (!near || (!found.corrected && near.difference === "different")) return undefined;
  const meant = found.corrected ?? found.specifier.replace(module, near.existing);

  const [old = "", fixed = ""] = [found.specifier, meant].map((name) => name.split(".")[0]);
  const bindsName = found.names.some(({ imported, local }) => imported === "*" && local === old) && old !== fixed;
  const asSlip = toExplanation(`${found.specifier} is a misspelling: the module is ${meant}.`, {
    text: `Import ${meant}.`,
    changes: [replaceSpecifier(outline, found, meant), ...(bindsName ? facts.renameUses(outline, old, fixed) : [])],
    confidence: found.corrected ? CERTAIN : LIKELY,
  });
  return explainNearName(near, asSlip);
}

function compareModules(written: string, existing: string, facts: Facts): NearName {
  const { difference } = facts.spelling.comparePaths(written.replaceAll(".", "/"), existing.replaceAll(".", "/"));
  return { written, existing, difference };
}

function findNearPackage(module: string, facts: Facts): NearName | undefined {
  const declared = facts.dependencies("python").map(({ name }) => name.replaceAll("-", "_").toLowerCase());
  return facts.spelling.findNear(module, [facts.package(module)?.nearest]) ?? facts.spelling.findNear(module, declared);
}

function explainShadowing(module: string, facts: Facts): Explanation | undefined {
  const fact = facts.package(module);
  const entry = parentFolder(facts.evidence.sources.at(-1)?.path ?? "");
  const file = fact?.localFiles.find(
    (path) => path.endsWith(`${module}.py`) && [entry, facts.cwd].includes(parentFolder(path)),
  );
  if (!fact || !file || !(fact.isStandard || fact.installedIn.length > 0)) return undefined;
  const cause = `The project's ${file} shadows the ${fact.isStandard ? "standard" : "installed"} module ${module}, and is imported in its place.`;
  return toExplanation(cause, {
    text: `Rename ${file}, and the imports that mean it.`,
    confidence: LIKELY,
  });
}

function explainUndeclared(module: string, facts: Facts): Explanation {
  const manifests = facts.manifests("python");
  const unread = manifests.find((each) => each.unread);
  if (unread) {
    const cause = `${module} is not installed. ${unread.path} was not read in full, so it may or may not be declared.`;
    return toExplanation(cause, installDependencies(unread.path, POSSIBLE, facts));
  }
  const distribution = findDistribution(module);
  const where = manifests.map(({ path }) => path).join(" or ") || "any manifest";
  return toExplanation(
    `${distribution} is not declared in ${where}, is not installed for the project, and is no file of the project's.`,
    {
      text: `Add ${distribution} to the dependencies and install it, once you have seen that it is the package you mean.`,
      command: buildPythonAdd(distribution, facts),
      confidence: LIKELY,
    },
  );
}

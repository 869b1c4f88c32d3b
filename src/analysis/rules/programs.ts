import { provides } from "../../core/dependencies/names.ts";
import { escapeRegExp } from "../../core/patterns.ts";
import { explicitPathFrom, parentFolder } from "../../core/text/posix-path.ts";
import { shellWord } from "../../core/text/shell.ts";
import { type Facts, replaceAt } from "./facts.ts";
import { installDependencies } from "./installing.ts";
import { explainNearName } from "./misspelling.ts";
import { CERTAIN, type Explanation, LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";

export const NOT_FOUND = [
  /(?:^|: )(?<name>[^\s:]+): (?:command )?not found/,
  /command not found: (?<name>\S+)/,
  /Command '(?<name>[^']+)' not found/,
  /The term '(?<name>[^']+)' is not recognized/,
  /spawn(?:Sync)? (?<name>[\w.+-]+) ENOENT/,
  /(?:^g?make(?:\[\d+\])?: |env: [‘']?|No such file or directory: '(?=[\w-]+'$))(?<name>[\w.+-]+)(?:[’']?: No such file or directory|'$)/,
  /exec: "(?<name>[\w.+-]+)": executable file not found/,
];
const ALSO_CALLED = new Map([
  ["python", "python3"],
  ["pip", "pip3"],
  ["nodejs", "node"],
]);
const PACKAGE_OF_TOOL = new Map([
  ["tsc", "typescript"],
  ["ng", "@angular/cli"],
  ["biome", "@biomejs/biome"],
  ["playwright", "@playwright/test"],
]);

const missingProgram: Rule = {
  matches: NOT_FOUND,
  asks: (group) => ({ programs: [group("name"), ALSO_CALLED.get(group("name")) ?? ""], literals: [group("name")] }),
  explain(group, facts) {
    const name = group("name");
    if (!/^\w[\w.+-]*$/.test(name)) return undefined;
    const lookFirst = {
      text: `Look for ${name} before installing or running anything by that name.`,
      command: `command -v ${name}; git ls-files '*${name}*'`,
      confidence: POSSIBLE,
    };
    const fact = facts.program(name);
    if (!fact) return toExplanation(null, lookFirst);

    const other = ALSO_CALLED.get(name);
    if (fact.inProject) return explainNotOnPath(name, fact.inProject, facts);
    if (other && facts.program(other)?.isOnPath)
      return proposeCommand(`This machine has ${other}, and no ${name}.`, name, other, facts);
    if (fact.isOnPath) {
      const cause = `${name} is installed and on the relay's PATH, so the failing command ran with a different PATH.`;
      return toExplanation(cause, {
        text: `Find what sets or replaces PATH for that command, and keep the existing entries. Or call ${name} by its full path.`,
        confidence: LIKELY,
      });
    }
    const declared = [...facts.dependencies("npm"), ...facts.dependencies("python")].find((each) =>
      each.ecosystem === "npm" ? each.name === (PACKAGE_OF_TOOL.get(name) ?? name) : provides(each.name, name),
    );
    if (declared) {
      const cause = `${name} comes with ${declared.name}, which is declared in ${declared.manifest} but not installed.`;
      return toExplanation(cause, installDependencies(declared.manifest, CERTAIN, facts));
    }
    const near = facts.spelling.findNear(name, [fact.nearest]);
    if (!near || near.difference === "different") return toExplanation(null, lookFirst);
    const cause = `${name} is a misspelling of the project's tool ${near.existing}.`;
    return explainNearName(near, proposeCommand(cause, name, near.existing, facts));
  },
};

export const PROGRAM_RULES = [missingProgram];

function explainNotOnPath(name: string, file: string, facts: Facts): Explanation {
  const isNpmTool = file.includes("node_modules/");
  const cause = `${name} is the project's own, at ${file}, and ${parentFolder(file) || "the project's root"} is not on PATH.`;
  const command = isNpmTool ? `npx --no-install ${name}` : shellWord(explicitPathFrom(facts.cwd, file));
  return proposeCommand(cause, name, command, facts);
}

function proposeCommand(cause: string, name: string, command: string, facts: Facts): Explanation {
  const startsCommand = new RegExp(String.raw`(?:^\s*@?|&& |; |\| |": "|env )${escapeRegExp(name)}(?: |"|$)`);
  const calls = facts.mentions(name).filter(({ text }) => startsCommand.test(text));
  const changes =
    facts.replaceOnLine(name, command) ??
    calls.map((at) => ({ ...replaceAt(at, name, command), column: at.text.search(startsCommand) + 3 }));
  // In code, the name is a string that a command line cannot stand in for.
  const isEditable =
    changes.length > 0 && (!command.includes(" ") || !/\.(?:[cm]?[jt]s|py)$/.test(changes[0]?.file ?? ""));
  return toExplanation(cause, {
    text: `Call it as ${command}.`,
    changes: isEditable ? changes : undefined,
    confidence: LIKELY,
  });
}

import { provides } from "../../core/dependencies/names.ts";
import { literally } from "../../core/patterns/literally.ts";
import { baseName, explicitPathFrom, folderOf } from "../../core/text/posix-path.ts";
import { shellWord } from "../../core/text/shell.ts";
import { type Facts, replacingAt } from "./facts.ts";
import { installIn } from "./node-packages.ts";
import { installDeclared } from "./python-modules.ts";
import { CERTAIN, type Finding, finding, LIKELY, POSSIBLE, type Rule } from "./rule.ts";

const NOT_FOUND = [
  /(?:^|: )(?<name>[^\s:]+): (?:command )?not found/,
  /command not found: (?<name>\S+)/,
  /Command '(?<name>[^']+)' not found/,
  /The term '(?<name>[^']+)' is not recognized/,
  /spawn(?:Sync)? (?<name>[\w.+-]+) ENOENT/,
  /(?:^g?make(?:\[\d+\])?: |env: [‘']?|No such file or directory: '(?=[\w-]+'$))(?<name>[\w.+-]+)(?:[’']?: No such file or directory|'$)/,
  /exec: "(?<name>[\w.+-]+)": executable file not found/,
];
const BASH_ONLY =
  /\[\[|=\(|<<<|<\(|\bpipefail\b|^\s*(?:function|source|declare|shopt|pushd)\b|\$\{\w+(?:\/|\^|,|:\d|\[)|\(\(|\{\d+\.\.\d+\}| == /;
const SHIPS_WITH_WINDOWS: Record<string, string> = {
  curl: String.raw`%SystemRoot%\System32\curl.exe`,
  powershell: String.raw`%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe`,
  tar: String.raw`%SystemRoot%\System32\tar.exe`,
  winget: String.raw`%LOCALAPPDATA%\Microsoft\WindowsApps\winget.exe`,
};
const ALSO_CALLED: Record<string, string> = { python: "python3", pip: "pip3", nodejs: "node" };
const PACKAGE_OF_TOOL: Record<string, string> = {
  tsc: "typescript",
  ng: "@angular/cli",
  biome: "@biomejs/biome",
  playwright: "@playwright/test",
};

const bashInSh: Rule = {
  matches: [
    /Syntax error: .*(?:unexpected|Bad for loop)|Bad substitution|Illegal option -o pipefail|unexpected operator|(?:\[\[|source|declare|shopt|pushd|function): not found/,
  ],
  asks: () => ({ literals: ["sh"] }),
  explain(_, facts) {
    const { source } = facts;
    if (source ? !BASH_ONLY.test(facts.line) : /Syntax error/.test(facts.request.headline)) return undefined;
    const script = source?.path;
    const callers = facts
      .mentions("sh")
      .filter(
        ({ text }) => script && new RegExp(String.raw`(?<![\w./-])sh \S*${literally(baseName(script))}`).test(text),
      );
    const shebang = source?.startLine === 1 ? source.lines[0] : undefined;
    const changes = [
      ...callers.map((at) => ({ ...replacingAt(at, "sh", "bash"), column: at.text.search(/(?<![\w./-])sh /) + 1 })),
      ...(script && shebang && /^#!.*[/ ]sh$/.test(shebang)
        ? [replacingAt({ file: script, line: 1 }, shebang, "#!/usr/bin/env bash")]
        : []),
    ];
    return finding(
      `${script ? facts.place : "The command"} uses bash syntax, but was run by sh, which here is a plainer shell.`,
      {
        text: "Run it with bash. Naming sh before a script overrides its first line.",
        ...(changes.length > 0 ? { changes } : { command: script && `bash ${facts.argument(script)}` }),
        confidence: source ? CERTAIN : LIKELY,
      },
    );
  },
};

const crlfScript: Rule = {
  matches: [
    /(?:\^M|\\r)[’']?: (?:bad interpreter|No such file|command not found)/,
    /(?<path>\.{0,2}\/[\w./-]+): (?:not found|cannot execute: required file not found|No such file)/,
  ],
  asks: (clue) => ({ paths: [clue("path")] }),
  explain(clue, facts) {
    const fact = facts.path(clue("path"));
    if (clue("path") && !fact?.hasCrlfShebang) return undefined;
    return finding(
      `${fact?.path ?? "The script"} has Windows (CRLF) line ends, so a carriage return is taken as part of the interpreter's or a command's name.`,
      {
        text: "Convert it to LF, and keep it so with `*.sh text eol=lf` in .gitattributes.",
        command: fact && `perl -pi -e 's/\\r$//' ${facts.argument(fact.path)}`,
        confidence: CERTAIN,
      },
    );
  },
};

const otherShell: Rule = {
  matches: NOT_FOUND,
  explain(clue, { request }) {
    const name = clue("name");
    const isPowerShell = /is not recognized as (?:the |a )name of a cmdlet/.test(request.text);
    const isWindows = /is not recognized as/.test(request.text);
    if (
      (!isPowerShell && /^\$env:|^[A-Z][a-z]+-[A-Z]\w+$/.test(name)) ||
      (isWindows && !isPowerShell && name.startsWith("$"))
    ) {
      return finding(
        `This is PowerShell, handed to ${isWindows ? "Command Prompt" : "a POSIX shell"}. It is the wrong shell, and no tool is missing.`,
        {
          text: `Run it in PowerShell, or as ${isWindows ? "powershell" : "pwsh"} -NoProfile -Command "…".`,
          confidence: CERTAIN,
        },
      );
    }
    if (isWindows && /^(?:export|source|[A-Z_]+(?:=.*)?)$/.test(name)) {
      return finding(
        "This is POSIX shell syntax, handed to a Windows shell. It is the wrong shell, and no tool is missing.",
        {
          text: `Set a variable with ${isPowerShell ? "$env:NAME='value'" : "set NAME=value"}, use cross-env in an npm script, or run it in Git Bash.`,
          confidence: LIKELY,
        },
      );
    }
    const path = isWindows ? lookUp(SHIPS_WITH_WINDOWS, name.toLowerCase().replace(/\.exe$/, "")) : undefined;
    return path === undefined
      ? undefined
      : finding(`${name} ships with Windows, so this shell's PATH has lost its folder. Nothing needs installing.`, {
          text: `Call it by its full path: ${isPowerShell ? `& "${path.replace(/%(\w+)%/, "$$env:$1")}"` : `"${path}"`}`,
          confidence: LIKELY,
        });
  },
};

const scriptsBlocked: Rule = {
  matches: [/(?<name>\w+)\.ps1 cannot be loaded because running scripts is disabled/],
  explain: (clue) =>
    finding(
      `PowerShell chose ${clue("name")}.ps1, and its execution policy blocks scripts. The .${clue("name") === "Activate" ? "bat" : "cmd"} beside it is not blocked.`,
      {
        text: `Call ${clue("name") === "Activate" ? "the virtualenv's python.exe directly" : `${clue("name")}.cmd instead`}. No security setting needs to change.`,
        confidence: CERTAIN,
      },
    ),
};

const missingProgram: Rule = {
  matches: NOT_FOUND,
  asks: (clue) => ({ programs: [clue("name"), lookUp(ALSO_CALLED, clue("name")) ?? ""], literals: [clue("name")] }),
  explain(clue, facts) {
    const name = clue("name");
    if (!/^\w[\w.+-]*$/.test(name)) return undefined;
    const lookFirst = {
      text: `Look for ${name} before installing or running anything by that name.`,
      command: `command -v ${name}; git ls-files '*${name}*'`,
      confidence: POSSIBLE,
    };
    const fact = facts.program(name);
    if (!fact) return finding(null, lookFirst);

    const other = lookUp(ALSO_CALLED, name);
    if (fact.inProject) return notOnPath(name, fact.inProject, facts);
    if (other && facts.program(other)?.isOnPath)
      return calledInstead(`This machine has ${other}, and no ${name}.`, name, other, facts);
    if (fact.isOnPath) {
      return finding(
        `${name} is installed and on the relay's PATH, so the failing command ran with a different PATH.`,
        {
          text: `Find what sets or replaces PATH for that command, and keep the existing entries. Or call ${name} by its full path.`,
          confidence: LIKELY,
        },
      );
    }
    const declared = [...facts.dependencies("npm"), ...facts.dependencies("python")].find((each) =>
      each.ecosystem === "npm" ? each.name === (lookUp(PACKAGE_OF_TOOL, name) ?? name) : provides(each.name, name),
    );
    if (declared) {
      return finding(
        `${name} comes with ${declared.name}, which is declared in ${declared.manifest} but not installed.`,
        {
          text: "Install the project's dependencies.",
          command: (declared.ecosystem === "npm" ? installIn : installDeclared)(declared.manifest, facts),
          confidence: CERTAIN,
        },
      );
    }
    return fact.nearest
      ? calledInstead(`${name} is a misspelling of the project's tool ${fact.nearest}.`, name, fact.nearest, facts)
      : finding(null, lookFirst);
  },
};

export const SHELL_RULES = [bashInSh, crlfScript, otherShell, scriptsBlocked, missingProgram];

function notOnPath(name: string, file: string, facts: Facts): Finding {
  const isNpmTool = file.includes("node_modules/");
  const cause = `${name} is the project's own, at ${file}, and ${folderOf(file) || "the project's root"} is not on PATH.`;
  return calledInstead(
    cause,
    name,
    isNpmTool ? `npx --no-install ${name}` : shellWord(explicitPathFrom(facts.cwd, file)),
    facts,
  );
}

function calledInstead(cause: string, name: string, command: string, facts: Facts): Finding {
  const startsCommand = new RegExp(String.raw`(?:^\s*@?|&& |; |\| |": "|env )${literally(name)}(?: |"|$)`);
  const calls = facts.mentions(name).filter(({ text }) => startsCommand.test(text));
  const changes =
    facts.replacing(name, command) ??
    calls.map((at) => ({ ...replacingAt(at, name, command), column: at.text.search(startsCommand) + 3 }));
  // In code, the name is a string that a command line cannot stand in for.
  const isEditable =
    changes.length > 0 && (!command.includes(" ") || !/\.(?:[cm]?[jt]s|py)$/.test(changes[0]?.file ?? ""));
  return finding(cause, {
    text: `Call it as ${command}.`,
    changes: isEditable ? changes : undefined,
    confidence: LIKELY,
  });
}

function lookUp(table: Record<string, string>, name: string): string | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

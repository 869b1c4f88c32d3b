import { escapeRegExp } from "../../core/patterns.ts";
import { baseName } from "../../core/text/posix-path.ts";
import { replaceAt } from "./facts.ts";
import { NOT_FOUND } from "./programs.ts";
import { CERTAIN, LIKELY, type Rule, toExplanation } from "./rule.ts";

const BASH_ONLY =
  /\[\[|=\(|<<<|<\(|\bpipefail\b|^\s*(?:function|source|declare|shopt|pushd)\b|\$\{\w+(?:\/|\^|,|:\d|\[)|\(\(|\{\d+\.\.\d+\}| == /;
const SHIPS_WITH_WINDOWS = new Map([
  ["curl", String.raw`%SystemRoot%\System32\curl.exe`],
  ["powershell", String.raw`%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe`],
  ["tar", String.raw`%SystemRoot%\System32\tar.exe`],
  ["winget", String.raw`%LOCALAPPDATA%\Microsoft\WindowsApps\winget.exe`],
]);

const bashInSh: Rule = {
  matches: [
    /Syntax error: .*(?:unexpected|Bad for loop)|Bad substitution|Illegal option -o pipefail|unexpected operator|(?:\[\[|source|declare|shopt|pushd|function): not found/,
  ],
  asks: () => ({ literals: ["sh"] }),
  explain(_, facts) {
    const { source } = facts;
    if (source ? !BASH_ONLY.test(facts.line) : /Syntax error/.test(facts.request.headline)) return undefined;
    const script = source?.path;
    const runsScript = script && new RegExp(String.raw`(?<![\w./-])sh \S*${escapeRegExp(baseName(script))}`);
    const callers = runsScript ? facts.mentions("sh").filter(({ text }) => runsScript.test(text)) : [];
    const shebang = source?.startLine === 1 ? source.lines[0] : undefined;
    const changes = [
      ...callers.map((at) => ({ ...replaceAt(at, "sh", "bash"), column: at.text.search(/(?<![\w./-])sh /) + 1 })),
      ...(script && shebang && /^#!.*[/ ]sh$/.test(shebang)
        ? [replaceAt({ file: script, line: 1 }, shebang, "#!/usr/bin/env bash")]
        : []),
    ];
    const cause = `${script ? facts.place : "The command"} uses bash syntax, but was run by sh, which here is a plainer shell.`;
    return toExplanation(cause, {
      text: "Run it with bash. Naming sh before a script overrides its first line.",
      ...(changes.length > 0 ? { changes } : { command: script && `bash ${facts.toArgument(script)}` }),
      confidence: source ? CERTAIN : LIKELY,
    });
  },
};

const crlfScript: Rule = {
  matches: [
    /(?:\^M|\\r)[’']?: (?:bad interpreter|No such file|command not found)/,
    /(?<path>\.{0,2}\/[\w./-]+): (?:not found|cannot execute: required file not found|No such file)/,
  ],
  asks: (group) => ({ paths: [group("path")] }),
  explain(group, facts) {
    const fact = facts.path(group("path"));
    if (group("path") && !fact?.hasCrlfShebang) return undefined;
    const cause = `${fact?.path ?? "The script"} has Windows (CRLF) line ends, so a carriage return is taken as part of the interpreter's or a command's name.`;
    return toExplanation(cause, {
      text: "Convert it to LF, and keep it so with `*.sh text eol=lf` in .gitattributes.",
      command: fact && `perl -pi -e 's/\\r$//' ${facts.toArgument(fact.path)}`,
      confidence: CERTAIN,
    });
  },
};

const otherShell: Rule = {
  matches: NOT_FOUND,
  explain(group, { request }) {
    const name = group("name");
    const isPowerShell = /is not recognized as (?:the |a )name of a cmdlet/.test(request.text);
    const isWindows = /is not recognized as/.test(request.text);
    const isPowerShellSyntax = /^\$env:|^[A-Z][a-z]+-[A-Z]\w+$/.test(name) || (isWindows && name.startsWith("$"));
    if (isPowerShellSyntax && !isPowerShell) {
      const cause = `This is PowerShell, handed to ${isWindows ? "Command Prompt" : "a POSIX shell"}. It is the wrong shell, and no tool is missing.`;
      return toExplanation(cause, {
        text: `Run it in PowerShell, or as ${isWindows ? "powershell" : "pwsh"} -NoProfile -Command "…".`,
        confidence: CERTAIN,
      });
    }
    if (isWindows && /^(?:export|source|[A-Z_]+(?:=.*)?)$/.test(name)) {
      const cause =
        "This is POSIX shell syntax, handed to a Windows shell. It is the wrong shell, and no tool is missing.";
      return toExplanation(cause, {
        text: `Set a variable with ${isPowerShell ? "$env:NAME='value'" : "set NAME=value"}, use cross-env in an npm script, or run it in Git Bash.`,
        confidence: LIKELY,
      });
    }
    const path = isWindows ? SHIPS_WITH_WINDOWS.get(name.toLowerCase().replace(/\.exe$/, "")) : undefined;
    if (path === undefined) return undefined;
    const cause = `${name} ships with Windows, so this shell's PATH has lost its folder. Nothing needs installing.`;
    const call = isPowerShell ? `& "${path.replace(/%(\w+)%/, "$$env:$1")}"` : `"${path}"`;
    return toExplanation(cause, { text: `Call it by its full path: ${call}`, confidence: LIKELY });
  },
};

const scriptsBlocked: Rule = {
  matches: [/(?<name>\w+)\.ps1 cannot be loaded because running scripts is disabled/],
  explain: (group) =>
    toExplanation(
      `PowerShell chose ${group("name")}.ps1, and its execution policy blocks scripts. The .${group("name") === "Activate" ? "bat" : "cmd"} beside it is not blocked.`,
      {
        text: `Call ${group("name") === "Activate" ? "the virtualenv's python.exe directly" : `${group("name")}.cmd instead`}. No security setting needs to change.`,
        confidence: CERTAIN,
      },
    ),
};

export const SHELL_RULES = [bashInSh, crlfScript, otherShell, scriptsBlocked];

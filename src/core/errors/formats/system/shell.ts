import { type Frame, toFrame } from "../../thrown.ts";
import { type Format, toReading, type Wording } from "../format.ts";

const SHELL = /(?:\S*\/|-)?(?:ba|da|a|k|z)?sh(?:\.exe)?/.source;
/** With `-c` a shell gives its own name for the script's, and CI runs each step from a file that it made up. */
const NO_SCRIPT = new RegExp(String.raw`^(?:${SHELL}|environment|\(eval\)|Standard input)$|/(?:_temp|[^/]+@tmp)/`);
const IS_SCRIPT = new RegExp(String.raw`^(?:${SHELL}|.*\.(?:ba|k|z)?sh|.*/\.?[\w-]+)$`);
const SHELL_SAYS = /(?:not found|unbound variable|Permission denied|No such file or directory)$|^[sS]yntax error/;
const FISH_PLACE = /^(?<file>[^():]+) \(line (?<line>\d+)\):/;

/** Rewrites other shells' wording of the commonest errors to bash's. */
export const SHELL_WORDING: Wording = [
  { name: "dash's missing command", pattern: /: not found$/g, becomes: ": command not found" },
  {
    name: "zsh's order",
    pattern: /^(command not found|permission denied|no such file or directory): (.+)/g,
    becomes: "$2: $1",
  },
  { name: "zsh's lower case", pattern: /: permission denied$/g, becomes: ": Permission denied" },
  { name: "zsh's lower case", pattern: /: no such file or directory$/g, becomes: ": No such file or directory" },
  { name: "fish's missing command", pattern: /^Unknown command:? (.+)/g, becomes: "$1: command not found" },
  { name: "unset variable", pattern: /: parameter not set$/g, becomes: ": unbound variable" },
];

/** bash writes `script: line 3:`, dash `script: 3:`, and at a prompt both give only their name. */
export const posixShell: Format = {
  keyword: /\d: |sh(?:\.exe)?: /,
  opening: new RegExp(
    String.raw`^(?:(?<file>[^\s:][^:]*): (?:(?:-c|eval): )?(?:line )?(?<line>\d+)|${SHELL}): (?<text>.+)`,
  ),
  read({ lines, at, groups: { file, line, text = "" } }) {
    if (file && !IS_SCRIPT.test(file) && !SHELL_SAYS.test(text)) return undefined;
    // After a syntax error bash quotes the line under the same heading.
    const end = lines[at + 1]?.includes(`: line ${line}: \``) ? at + 2 : at + 1;
    const isHarmless = /^(?:warning:|cannot set terminal|no job control)/.test(text);
    return toReading(isHarmless ? "warning" : "error", { message: text, frames: toScriptFrames(file, line) }, end);
  },
};

export const zsh: Format = {
  opening:
    /^(?<file>[^\s:]+):(?:(?<builtin>[a-z.]+):)?(?<line>\d+): (?<text>(?:command not found|permission denied|no such file or directory|no matches found|parse error near|bad (?:substitution|pattern|math)|division by zero|\w+: parameter not set).*)/,
  read({ at, groups: { file = "", line, text = "" } }) {
    // Inside a function zsh gives the function's name, and counts lines from its start.
    return toReading("error", { message: text, frames: /[./]/.test(file) ? toScriptFrames(file, line) : [] }, at + 1);
  },
};

export const fish: Format = {
  keyword: /fish/,
  opening: /^(?:fish|(?<file>[^():]+\.fish) \(line (?<line>\d+)\)): (?<text>.+)/,
  read({ lines, at, groups: { text = "", ...own } }) {
    const below = FISH_PLACE.exec(lines[at + 1] ?? "")?.groups;
    const { file, line } = own.file ? own : (below ?? {});
    return toReading("error", { message: text, frames: toScriptFrames(file, line) }, at + 1);
  },
};

export const cmd: Format = {
  language: "shell",
  opening: /^'(?<program>[^']+)' is not recognized as an internal or external command/,
  read: ({ at, groups: { program } }) => toReading("error", { message: `${program}: command not found` }, at + 1),
};

export function toScriptFrames(file: string | undefined, line: string | undefined): Frame[] {
  return file && !NO_SCRIPT.test(file) ? [toFrame({ file, line })] : [];
}

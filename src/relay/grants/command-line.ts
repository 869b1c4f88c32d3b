import { Failure } from "../../core/failure.ts";
import { shorten } from "../../core/text/printable.ts";
import { shellWord } from "../../core/text/shell.ts";

/** A command as people type it, parsed without a shell: `cd api && CI=1 npm test 2>&1`. */
export interface CommandLine {
  /** From a leading `cd`. */
  folder: string | undefined;
  env: Record<string, string>;
  argv: string[];
  /** It has a pipe, a redirection, a substitution or a second command, so `argv` is not what it means. */
  needsShell: boolean;
  /** A shell would expand a `*`, `?` or `~` in it. */
  hasPattern: boolean;
}

/** On Windows a backslash is part of a path. */
const PIECE =
  process.platform === "win32"
    ? /(?<space>[ \t]+)|'(?<single>[^']*)'|"(?<double>[^"]*)"|(?<bare>[^ \t'"]+)|(?<stray>.)/gs
    : /(?<space>[ \t]+)|'(?<single>[^']*)'|"(?<double>(?:[^"\\]|\\.)*)"|\\(?<escaped>.)|(?<bare>[^ \t'"\\]+)|(?<stray>.)/gs;
export const ASSIGNMENT = /^(?<name>[A-Za-z_]\w*)=(?<value>.*)$/s;

interface Word {
  text: string;
  /** The part that a shell would interpret: unquoted characters, and `$` for a substitution within double quotes. */
  active: string;
}

export function parseCommandLine(line: string): CommandLine {
  let words = splitWords(line.trim());
  // Both streams are captured anyway.
  if (words.at(-1)?.active === "2>&1") words = words.slice(0, -1);
  const moved = words[0]?.text === "cd" && words[2]?.active === "&&" ? words[1] : undefined;
  if (moved) words = words.slice(3);

  const active = [...(moved ? [moved] : []), ...words].map((word) => word.active);
  const settings = words.findIndex(({ active }) => !ASSIGNMENT.test(active));
  if (settings < 0) throw new Failure("invalid_argument", "The command names no program to run.");
  const assignments = words.slice(0, settings).map(({ text }) => ASSIGNMENT.exec(text)?.groups ?? {});
  return {
    folder: moved?.text,
    env: Object.fromEntries(assignments.map(({ name = "", value = "" }) => [name, value])),
    argv: words.slice(settings).map(({ text }) => text),
    needsShell: active.some((text) => /[|&;<>()$`\n\r]|^#/.test(text)),
    hasPattern: active.some((text) => /[*?]|^~/.test(text)),
  };
}

function splitWords(line: string): Word[] {
  const words: Word[] = [];
  let word: Word | undefined;
  for (const { groups: { space, single, double, escaped, bare, stray } = {} } of line.matchAll(PIECE)) {
    if (stray) throw new Failure("invalid_argument", `The command has a ${stray} that nothing closes.`);
    if (space) {
      word = undefined;
      continue;
    }
    if (!word) {
      word = { text: "", active: "" };
      words.push(word);
    }
    word.text += single ?? escaped ?? bare ?? double?.replace(/\\([$`"\\])/g, "$1");
    word.active += bare ?? (/[$`]/.test(double?.replace(/\\./gs, "") ?? "") ? "$" : "");
  }
  return words;
}

/** Joins words into a line for a POSIX shell, quoting those that need it. */
export function quoteWords(...words: string[]): string {
  return words.map(shellWord).join(" ");
}

/** The end of a refusal, as in `--watch, which is a flag`. */
export function explain(word: string, problem: string): string {
  return `${quoteWords(shorten(word, 100))}, which ${problem}`;
}

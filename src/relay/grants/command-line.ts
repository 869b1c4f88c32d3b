import { Failure, ignoreFailure } from "../../core/failure.ts";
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

/** One of the commands that a shell line is made of. */
export interface Step {
  /** The operator before it, such as `&&` or `|`. Empty for the first. */
  joint: string;
  /** All of the line that comes before that operator. */
  before: string;
  argv: string[];
  /** Without its folder or `.exe`, in lower case. */
  program: string;
}

const OPENING = /^(?:[\s({]|(?:if|then|else|do|time)\s)+/;
const HERE_DOCUMENT = /(<<-? ?(["']?)(\w+)\2[^\n]*)\n.*?^\t*\3$/gms;
/** An operator, or text that could hide one: quotes, an escape, or the `&` of `2>&1` and `&>`. */
const LINE_PIECE = /'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&|&>|(?<joint>&&|\|[|&]?|[;&\n])\s*/gs;

/** Enough of a shell's grammar to tell which programs ran and how they were joined. Nothing is run from this. */
export function splitSteps(line: string): Step[] {
  const text = line.replace(HERE_DOCUMENT, "$1").trim();
  const steps: Step[] = [];
  let [start, joint, before] = [0, "", ""];
  const endStep = (end: number): void => {
    const argv = tryParseCommandLine(text.slice(start, end).replace(OPENING, ""))?.argv ?? [];
    const program = (argv[0] ?? "").replace(/^.*[/\\]|\.(?:exe|cmd)$/gi, "").toLowerCase();
    steps.push({ joint, before, argv, program });
  };
  for (const piece of text.matchAll(LINE_PIECE)) {
    if (!piece.groups?.joint) continue;
    endStep(piece.index);
    [start, joint, before] = [piece.index + piece[0].length, piece.groups.joint, text.slice(0, piece.index)];
  }
  endStep(text.length);
  return steps;
}

export function isPiped({ joint }: Step): boolean {
  return joint === "|" || joint === "|&";
}

/** The line without the programs at its end that only filter its output, such as `| tail -20`. */
export function dropOutputFilters(line: string, filter: RegExp): string {
  const steps = splitSteps(line);
  const first = steps[steps.findLastIndex((step) => !isPiped(step) || !filter.test(step.program)) + 1];
  // `before` has no here-documents, so it can be used only if the line really starts with it.
  return first && line.trim().startsWith(first.before) ? first.before.trimEnd() : line;
}

/** Undefined for a line with no program or an open quote. */
export function tryParseCommandLine(line: string): CommandLine | undefined {
  try {
    return parseCommandLine(line);
  } catch (error) {
    return ignoreFailure(error);
  }
}

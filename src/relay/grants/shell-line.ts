import { ignoreFailure } from "../../core/failure.ts";
import { type CommandLine, parseCommandLine } from "./command-line.ts";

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
const PIECE = /'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&|&>|(?<joint>&&|\|[|&]?|[;&\n])\s*/gs;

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
  for (const piece of text.matchAll(PIECE)) {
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

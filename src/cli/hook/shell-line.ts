import { unlessDefect } from "../../core/failure.ts";
import { type CommandLine, parseCommandLine } from "../../relay/grants/command-line.ts";

/** One of the commands that a shell line is made of. */
export interface Step {
  /** The operator before it, such as `&&` or `|`. Empty for the first. */
  joint: string;
  argv: string[];
  /** Without its folder or `.exe`, in lower case. */
  program: string;
}

const OPENING = /^(?:[\s({]|(?:if|then|else|do|time)\s)+/;
const HERE_DOCUMENT = /(<<-? ?(["']?)(\w+)\2[^\n]*)\n.*?^\t*\3$/gms;
/** What hides an operator, or else an operator. The `&` of `2>&1` and `&>` is none. */
const PIECE = /'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&|&>|(?<joint>&&|\|[|&]?|[;&\n])\s*/gs;

/** Enough of a shell's grammar to tell which programs ran and how they were joined. Nothing is run from this. */
export function stepsOf(line: string): Step[] {
  const text = line.replace(HERE_DOCUMENT, "$1").trim();
  const steps: Step[] = [];
  let [start, joint] = [0, ""];
  const endStep = (end: number): void => {
    const argv = parsed(text.slice(start, end).replace(OPENING, ""))?.argv ?? [];
    steps.push({ joint, argv, program: (argv[0] ?? "").replace(/^.*[/\\]|\.(?:exe|cmd)$/gi, "").toLowerCase() });
  };
  for (const piece of text.matchAll(PIECE)) {
    if (!piece.groups?.joint) continue;
    endStep(piece.index);
    [start, joint] = [piece.index + piece[0].length, piece.groups.joint];
  }
  endStep(text.length);
  return steps;
}

/** Undefined for a line with no program or an open quote. */
export function parsed(line: string): CommandLine | undefined {
  try {
    return parseCommandLine(line);
  } catch (error) {
    return unlessDefect(error);
  }
}

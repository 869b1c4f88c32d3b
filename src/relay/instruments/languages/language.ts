import type { Root } from "../../root.ts";

export interface MarkerRequest {
  id: string;
  expression: string;
  condition?: string | undefined;
}

/** One file, parsed. */
export interface ParsedFile {
  /** Why no statement can go before the line whose code starts at `offset`. It completes "line 7 …". */
  findLineProblem(offset: number): string | undefined;
  /** How many places the parser could not read. */
  syntaxErrors: number;
  /** A line that the statement needs elsewhere, such as an import, and an offset in the line that it must follow. */
  buildPreamble?(id: string): { code: string; after: number };
}

export interface Language {
  name: string;
  /** With the space that goes before it. */
  commentStart: string;
  /** A string is the reason that the file cannot be read at all. */
  read(text: string, path: string): ParsedFile | string;
  /** Why some text cannot be printed or used as a condition. It completes "the expression …". */
  findExpressionProblem(expression: string, path: string): string | undefined;
  /** On one line. */
  buildStatement(request: MarkerRequest): string;
  /** The compiler's error for the new text, if the old text compiled. */
  findCompilerProblem?(root: Root, before: string, after: string): Promise<string | undefined>;
}

export const NOT_ONE_EXPRESSION = "is not one expression";
export const ASSIGNS = "assigns, which would change what the program does";
export const JUMPS = "leaves the function, which would change what the program does";

export const LINE_PROBLEMS = {
  inComment: "is a comment, or inside one",
  inString: "is inside a string",
  inStatement: "is in the middle of a statement or an expression",
  inClass: "is in a class body, outside any method",
  bareBody: "is the whole body of an if, an else or a loop that has no braces",
  decorated: "is between a decorator or an attribute and what it applies to",
  clause: "opens a branch, and is no statement of its own",
  topLevel: "is outside any function",
  unreached: "ends a block whose last statement leaves it or gives its value",
  unparsed: "is in code that does not parse",
} as const;

/** Whether a line that starts with a closing brace goes on to another branch, as `} else {` does. */
export function opensBranch(text: string, offset: number): boolean {
  return /^\}\s*(?:else|catch|finally)\b/.test(text.slice(offset, offset + 100));
}

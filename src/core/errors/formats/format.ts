import type { Language } from "../language.ts";
import type { Thrown } from "../recognition.ts";
import type { MessageRule } from "../signature/message-rules.ts";

/** One way in which tools print a failure. */
export interface Format {
  /** Assumed when the failure names no file that says otherwise. */
  language?: Language | undefined;
  /** Matches the line on which reading starts. It has no flags, and is anchored unless there is a `keyword`. */
  opening: RegExp;
  /**
   * Text that every line matching `opening` contains, as `.java:` for javac. It only saves time: give one when
   * `opening` starts with a wildcard, such as a file's path, and so would read far into every line of a log.
   */
  keyword?: RegExp;
  /** What varies in this tool's messages alone. Applied before the general rules, and only for the signature. */
  wording?: readonly MessageRule[];
  /** A compiler's, bundler's or linter's report, of code that has not run. It plays no part in a signature. */
  isBuild?: boolean;
  /** The tool repeats a path as it was given one, relative today and absolute tomorrow. */
  isPathAsTyped?: boolean;
  /** Some views of the same failure, such as a browser's console, show a file's name alone. */
  isFolderHidden?: boolean;
  /** The tool always gives a column and never a function or a line of code, so nothing else tells two places apart. */
  isColumnTelling?: boolean;
  /**
   * Reads from an opening line, or declines it. Scanning resumes at the reading's end, so a format
   * keeps the scan linear by looking only a bounded distance beyond the lines that it takes.
   */
  read(cursor: Cursor): Reading | undefined;
}

export interface Cursor {
  lines: readonly string[];
  /** The opening line. */
  at: number;
  /** Lines before this one belong to an earlier reading. */
  floor: number;
  /** The named groups of the opening pattern. */
  groups: Groups;
}

export type Groups = Partial<Record<string, string>>;

export interface Reading {
  findings: Finding[];
  /** The first line that is not part of it. */
  end: number;
}

/** How a tool's failures are to be signed. A finding has its format's, unless it says otherwise. */
export type Traits = Omit<Format, "opening" | "keyword" | "read">;

export interface Finding extends Traits {
  /** A symptom is a line that scripts print and survive, or that only echoes a failure. */
  kind: "test" | "error" | "symptom" | "warning";
  /** The error as reported first, its root cause last. */
  chain: Chain;
  testName?: string | undefined;
  /** What the text lacks, where its reader knows that the words it has would not tell two bugs apart. */
  weakness?: string | undefined;
}

export type Chain = [Thrown, ...Thrown[]];

import type { Language } from "../language.ts";
import type { Groups } from "../lines.ts";
import type { MessageRule } from "../signature/message-rules.ts";
import { type Frame, type Thrown, toFrame } from "../thrown.ts";

/** Rules that rewrite what varies in a tool's messages. */
export type Wording = readonly MessageRule[];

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
  wording?: Wording;
  /** A compiler's, bundler's or linter's report, of code that has not run. It plays no part in a signature. */
  isBuild?: boolean;
  /** The tool prints paths as they were passed, so one file may be relative in one run and absolute in another. */
  isPathAsTyped?: boolean;
  /** Some views of the same failure, such as a browser's console, show a file's name alone. */
  isFolderHidden?: boolean;
  /** The column is signed, because the tool prints no function or line of code to distinguish two places. */
  signsColumn?: boolean;
  /**
   * Reads a report from its opening line, or returns undefined if it is not this format's. Scanning resumes at the
   * reading's end. To keep the scan linear, look only a bounded distance beyond that.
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
  /** Set by a format that knows the text is too incomplete to identify one bug. It says what is missing. */
  weakness?: string | undefined;
}

export type Chain = [Thrown, ...Thrown[]];

type Details = Omit<Finding, "kind" | "chain">;

/** `error` is a chain of causes, or one error whose missing fields are empty. */
export function toFinding(kind: Finding["kind"], error: Partial<Thrown> | Chain, details?: Details): Finding {
  const chain: Chain = Array.isArray(error) ? error : [{ type: undefined, message: "", frames: [], ...error }];
  return { kind, chain, ...details };
}

/** A reading with one finding. */
export function toReading(
  kind: Finding["kind"],
  error: Partial<Thrown> | Chain,
  end: number,
  details?: Details,
): Reading {
  return { findings: [toFinding(kind, error, details)], end };
}

/** A reading of an error followed by its causes, or undefined if the list is empty. */
export function toChainReading([error, ...causes]: readonly Thrown[], end: number): Reading | undefined {
  return error && toReading("error", [error, ...causes], end);
}

/**
 * The `read` of a format whose opening line is the whole report. It takes the groups `message`, `type`, `file`, `line`
 * and `column`. With a group `severity`, anything but an error is a warning.
 */
export function readOneLine(kind: Finding["kind"] = "error"): Format["read"] {
  return ({ at, groups: { severity = "error", type, message = "", ...place } }) => {
    const frames = place.file ? [toFrame(place)] : [];
    return toReading(severity.toLowerCase() === "error" ? kind : "warning", { type, message, frames }, at + 1);
  };
}

/** An error from the lines of its message. The first may match `heading`, which has the groups `type` and `message`. */
export function parseTypedMessage([first = "", ...rest]: readonly string[], heading: RegExp, frames: Frame[]): Thrown {
  const { type, message = type ? "" : first } = heading.exec(first)?.groups ?? {};
  return { type, message: [message, ...rest].join("\n").trim(), frames };
}

/** Gives each format the traits that it does not set itself. */
export function withDefaults(defaults: Traits, formats: readonly Format[]): Format[] {
  return formats.map((format) => ({ ...defaults, ...format }));
}

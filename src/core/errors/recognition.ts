import type { Language } from "./language.ts";

export interface Recognition {
  /** The text to store: printable, free of credentials, and recognised again to the same result. */
  redacted: string;
  /** The middle of a very long text was left out. */
  clipped: boolean;
  /** False when nothing in the text reads as an error, and the one below is only its description. */
  hasError: boolean;
  /** Distinct by signature, the primary one first. */
  errors: [RecognisedError, ...RecognisedError[]];
}

export interface RecognisedError extends Thrown {
  signature: string;
  /** With a weak signature: what the text lacks, and what to send instead. */
  weakness: string | undefined;
  /** The run failed because of it. False for a warning, and for an error that was only logged on the way. */
  isFailure: boolean;
  /** The redacted part of the text that explains it. Read alone, it has this error as its primary one. */
  excerpt: string;
  /** One line, as in `Type: message`. */
  headline: string;
  /** What led to this error, the root cause last. */
  causes: Thrown[];
  testName: string | undefined;
  language: Language | undefined;
  /** Places in the project's own code, the root cause's innermost first. */
  locations: Location[];
  parts: SignaturePart[];
}

/** One link of a cause chain. */
export interface Thrown {
  type: string | undefined;
  message: string;
  /** Innermost first, whichever way the language prints them. */
  frames: Frame[];
}

export interface Location {
  file: string;
  line: number;
  column?: number;
  folder?: string;
}

export interface Frame {
  file: string;
  line: number | undefined;
  column: number | undefined;
  /** For a bare file name, the folders that its package implies, such as `com/acme`. */
  folder: string | undefined;
  function: string | undefined;
  /** The line of code, from tools that always print it. */
  statement: string | undefined;
  /** The line of code above that one, where a test's report shows it. */
  previous?: string | undefined;
  /** From a backtrace that is printed only when asked for. It gives a location, and never counts in a signature. */
  isOptional?: boolean;
  /** The language's own library counts as a dependency. */
  origin: "own" | "dependency";
}

export interface SignaturePart {
  name: string;
  value: string;
  counted: boolean;
  why: string;
}

import type { Language } from "./language.ts";
import type { Thrown } from "./thrown.ts";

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

export interface Location {
  file: string;
  line: number;
  column?: number;
  folder?: string;
}

export interface SignaturePart {
  name: string;
  value: string;
  counted: boolean;
  why: string;
}

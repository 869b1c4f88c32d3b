import type { Location } from "../core/errors/recognition.ts";
import type { Thrown } from "../core/errors/thrown.ts";
import type { RunFailure } from "../core/memory/failures.ts";
import type { Query } from "../core/memory/lookup.ts";
import type { RunReport } from "../core/protocol/debugging.ts";

/** One error to look into, already recognised and redacted. */
export interface DebugRequest {
  query: Query;
  headline: string;
  language: string | undefined;
  text: string;
  /** What memory stores of the text: each failure in it, this one first. */
  failures: [RunFailure, ...RunFailure[]];
  /** The error as reported first, its root cause last. */
  chain: Pick<Thrown, "type" | "message">[];
  testName: string | undefined;
  locations: Location[];
  /** Files that the caller or the error names without a line. */
  files: string[];
  filePath: string | undefined;
  cwd: string | undefined;
  /** `file` is where it is from, as far as that is known. */
  snippet: { text: string; startLine: number; file: string | undefined } | undefined;
  reproCommand: string | undefined;
  /** Why it must not be run, whatever the relay allows. */
  reproObstacle: string | undefined;
  /** How it ended, if it was run already to get its output. It is then not run again. */
  ending?: Pick<RunReport, "status" | "exit_code">;
  expected: string | undefined;
  /** Absent when the caller has no relay for this project. */
  relayId: string | undefined;
}

/** The line that the error names, with a file or without, as in `Line 44: Undefined symbol`. */
export function findNamedLine({ locations, headline }: DebugRequest): number | undefined {
  return locations[0]?.line ?? (Number(/\bline (\d{1,7})\b/i.exec(headline)?.[1]) || undefined);
}

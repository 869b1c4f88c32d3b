import type { Location } from "../core/errors/recognition.ts";
import type { Query } from "../core/memory/lookup.ts";

/** One `debug_error` call, already recognised and redacted. */
export interface DebugRequest {
  query: Query;
  headline: string;
  language: string | undefined;
  text: string;
  locations: Location[];
  filePath: string | undefined;
  cwd: string | undefined;
  snippet: { text: string; startLine: number } | undefined;
  reproCommand: string | undefined;
  /** Why it must not be run, whatever the relay allows. */
  reproObstacle: string | undefined;
  expected: string | undefined;
  /** Absent when the caller has no relay for this project. */
  checkoutId: string | undefined;
}

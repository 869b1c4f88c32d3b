/** One `debug_error` call, already recognised and redacted. */
export interface DebugRequest {
  signature: string;
  headline: string;
  language: string | undefined;
  text: string;
  locations: { file: string; line: number }[];
  filePath: string | undefined;
  cwd: string | undefined;
  snippet: { text: string; startLine: number } | undefined;
  reproCommand: string | undefined;
  expected: string | undefined;
  /** Absent when the caller has no relay for this project. */
  checkoutId: string | undefined;
}

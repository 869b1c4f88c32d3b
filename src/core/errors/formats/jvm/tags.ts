import type { Groups } from "../../lines.ts";

/** Maven and sbt put a level before some lines. */
export const LEVEL = /(?:\[(?<level>ERROR|FATAL|WARN|WARNING|INFO|error|warn|info)\](?: |$))?/.source;

const LEVEL_TAG = new RegExp(`^${LEVEL}`);

export function stripLevel(line = ""): string {
  return line.replace(LEVEL_TAG, "");
}

/** A compiler's own word for a diagnostic, or else the level at which the build tool logged it. */
export function readSeverity({ severity, level }: Groups): "error" | "warning" {
  return /^[wi]/i.test(severity ?? level ?? "") ? "warning" : "error";
}

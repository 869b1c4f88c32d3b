import { writeFailure } from "./failure-block.ts";

const FAILED = /^ *× (?<title>.+)/;
const DURATION = / \d+ms$/;
const REASON = /^ +→ (?<message>.+)/;

/** Vitest lists each failure with its message as the run goes on. That is all there is of a run that was cut short. */
export function expandVitestList(lines: readonly string[], isRepeated: () => boolean): readonly string[] {
  const readTitle = (at: number): string | undefined =>
    REASON.test(lines[at + 1] ?? "") ? FAILED.exec(lines[at] ?? "")?.groups?.title : undefined;
  if (!lines.some((line, at) => line.includes("× ") && readTitle(at)) || isRepeated()) return lines;
  return lines.flatMap((line, at) => {
    const title = readTitle(at)?.replace(DURATION, "");
    if (title) return writeFailure(title, REASON.exec(lines[at + 1] ?? "")?.groups?.message ?? "");
    return readTitle(at - 1) ? [] : line;
  });
}

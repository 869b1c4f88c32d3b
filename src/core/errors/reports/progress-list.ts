import { measureIndent } from "../lines.ts";
import { writeFailure } from "./failure-block.ts";

const BY_VITEST = /^ *× (?<title>.+)/;
const BY_JEST = /^ *✕ (?<title>.+)/;
const BY_MOCHA = /^ +\d+\) (?<title>.+)/;
const DURATION = / (?:\d+ms|\(\d+ ms\))$/;
const REASON = /^ +→ (?<message>.+)/;
const PASSED = /^ +[✓✔] /;
/** The tests listed after a failure are indented too, and would read as its message. */
const END = "=== end of report ===";

/** Runners list each failed test as the run goes on. That is all there is of a run that was cut short. */
export function expandProgressList(lines: readonly string[], isRepeated: () => boolean): readonly string[] {
  const hasPassed = lines.some((line) => PASSED.test(line));
  const readTitle = (at: number): string | undefined => {
    const [line = "", next = ""] = [lines[at], lines[at + 1]];
    const title = (BY_VITEST.exec(line) ?? BY_JEST.exec(line) ?? BY_MOCHA.exec(line))?.groups?.title;
    if (title === undefined || REASON.test(next)) return title;
    // Other tools use the same marks for an error, or put a report under them.
    const isListed = BY_MOCHA.test(line) ? hasPassed : DURATION.test(line);
    return isListed && (next === "" || measureIndent(next) <= measureIndent(line)) ? title : undefined;
  };
  if (!lines.some((_, at) => readTitle(at)) || isRepeated()) return lines;
  return lines.flatMap((line, at) => {
    const title = readTitle(at)?.replace(DURATION, "");
    if (title) return [...writeFailure(title, REASON.exec(lines[at + 1] ?? "")?.groups?.message ?? ""), END];
    return REASON.test(line) && readTitle(at - 1) ? [] : line;
  });
}

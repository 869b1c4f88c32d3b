import type { Finding } from "../formats/format.ts";
import { measureIndent, takeUntil } from "../lines.ts";
import { toThrown } from "../thrown.ts";
import { WEAKNESSES } from "../weakness.ts";
import { classifyLine, FAILED_TEST, FAILURES_HEADING, isProgress, LEVEL_TAG, type Sign } from "./error-line.ts";
import { isGeneric, isGenericAssertion } from "./generic.ts";
import { collectFrames, isProse, type Surroundings, withoutPlaces } from "./stated-error.ts";

const MAX_REPORT_LINES = 14;
const MAX_DETAILS = 4;
const TIMING =
  /\s*[([] *\d[\d.]* ?(?:ms|s|secs?|seconds) ?[)\]]| \d[\d.]*m?s(?: \([\d.|ms]+\))?$|\(\d+\/\d+\) | \(\d+ of \d+\)$/g;
const NUMBERING = /^\s*(?:\d+[.)]|[-*]) /;
/** Some runners put the reason on the same line as the name. */
const BEFORE_REASON =
  /(?:,| ->| -|:) (?=.*(?:fail|error|expect|assert|exception|timed out|crash|\bnot\b| [<>] ))| (?=expected:|» )|(?<=Tests?\)): /i;
const COMPARISON = /expect|actual|assert|\bgot\b|\bwant|\bshould\b|^\s*\d*[-+<>]\s*[^\s+<>-]|[!=]= /i;
const REASONS: readonly (Sign | undefined)[] = ["label", "place", "complaint", "mention", "failed test"];

/** A test that a runner with no format marked as failed. How it failed is in the lines below, or else just above. */
export function readFailedTest({ own: tagged, before }: Surroundings): Finding {
  const own = LEVEL_TAG.test(tagged[0] ?? "") ? tagged.map((line) => line.replace(LEVEL_TAG, "")) : tagged;
  const isHeading = FAILURES_HEADING.test(own[0] ?? "");
  // A test's place may have a line of its own above its name.
  const isPlaceFirst = isHeading && /^\s*\S+:\d+:$/.test(own[1] ?? "");
  const [line = "", ...following] = own.slice(Number(isHeading) + Number(isPlaceFirst));
  const { testName, reason } = parseTitle(line);
  const report = takeUntil(following, 0, endsReport, MAX_REPORT_LINES);
  const below = findReasons(report, measureIndent(line));
  const above = before.slice(Math.max(before.findLastIndex(endsReport) + 1, before.length - MAX_REPORT_LINES));
  const reasons = reason || below.length > 0 ? [reason, ...below] : findReasons(above, Number.POSITIVE_INFINITY);
  const details = reasons.map((each) => withoutPlaces(each.replace(FAILED_TEST, ""))).filter((each) => /\w/.test(each));
  const [first = "test failed", ...rest] = details.slice(0, MAX_DETAILS);
  const { type, message } = toThrown(first);
  const thrown = {
    type,
    message: [message, ...rest].join("\n").trim(),
    frames: collectFrames([...(isPlaceFirst ? own.slice(1, 2) : []), line, ...report]),
  };
  const weakness = details.length === 0 && testName ? WEAKNESSES.test : undefined;
  return { kind: "test", testName, chain: [thrown], isPathAsTyped: true, weakness };
}

/** The test's name in the line that marks it as failed, and any reason that follows the name. */
export function parseTitle(line: string): { testName: string | undefined; reason: string } {
  const title = line.replace(FAILED_TEST, "").replace(NUMBERING, "").replace(TIMING, "").trim();
  const split = BEFORE_REASON.exec(title);
  const rawName = title.slice(0, split?.index);
  const name = (withoutPlaces(rawName) || rawName.replace(/:\d+/, "")).replace(/[ .:]+$/, "");
  const reason = split ? title.slice(split.index + split[0].length) : "";
  return { testName: isGenericAssertion(name) ? undefined : name, reason: isGenericAssertion(name) ? title : reason };
}

function endsReport(line: string): boolean {
  const sign = classifyLine(line);
  return isProgress(sign) || (sign === "summary" && /\d/.test(line));
}

/** Other tests may print in between, so a reason is indented under the name, or reads as one. */
function findReasons(lines: readonly string[], margin: number): string[] {
  return lines.filter(
    (line) =>
      isProse(line) &&
      !isGeneric(line) &&
      (measureIndent(line) > margin || COMPARISON.test(line) || REASONS.includes(classifyLine(line))),
  );
}

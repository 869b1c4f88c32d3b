import { classifyLine, FAILURES_HEADING, isProgress, PROBLEMS_HEADING, type Sign } from "./fallback/error-line.ts";
import { parseTitle, readFailedTest } from "./fallback/failed-test.ts";
import { failsOnWarnings, isAdvice as givesAdvice, saysChildFailed } from "./fallback/generic.ts";
import { findPlaces } from "./fallback/places.ts";
import { CAUSE, readStatedError, type Surroundings } from "./fallback/stated-error.ts";
import type { Finding } from "./formats/format.ts";
import { findLine } from "./lines.ts";
import { FAILURE_HEADING } from "./reports/failure-block.ts";
import { type Passage, scan } from "./scan.ts";
import { findWeakness, WEAKNESSES } from "./weakness.ts";

/** For each kind of sign, only this many lines are read from the start of a text, and as many from its end. */
const MAX_OF_A_SIGN = 20;
const LINES_AROUND = 40;
/** An error within this many lines below a failed test's name is taken as that test's failure. */
const LINES_UNDER_NAME = 8;

const ERROR_TAG = /^(?:\[error\]|npm err)/i;
const IGNORES_LAST_LINE = /^\W{0,4}ignor(?:ing|ed)\W?$/i;
/** Frameworks print these with a stack, and go on. */
const NOTICE = /^(?:DEPRECATION(?: WARNING)?|WARNING)(?::|$)/;
/** A program that was given a bad argument prints its help, which may say anything. */
const HELP_HEADING = /^(?:usage|synopsis|options):/i;
const IN_HELP = /^(?:\s|$|[A-Z][\w ]{1,30}:$)/;

/** The signs of a line that may be the cause. */
const ERROR_SIGNS = ["failed test", "label", "place", "complaint", "mention", "summary"] as const;
export type ErrorSign = (typeof ERROR_SIGNS)[number];

/** The sign of each line. A line that a format has consumed is "read". */
export type LineSigns = (Sign | "read" | undefined)[];

/** Something in a text that may be why the run failed. */
export interface Candidate {
  finding: Finding;
  weakness: string | undefined;
  /** Set when no format read it. */
  sign: ErrorSign | undefined;
  /** The lines that it was read from. Several findings can share them. */
  passage: Passage;
  /** It has no sign of an error, and is only the last output of a step that failed. */
  isLastOutput?: boolean;
}

/** The errors that formats find in a step's output, and the other lines that look like errors, in the text's order. */
export function findCandidates(lines: readonly string[]): { candidates: Candidate[]; signs: LineSigns } {
  const passages = scan(lines);
  const read = passages.flatMap((passage) => passage.findings.map((finding) => toCandidate(finding, passage)));
  // A test failure with its details, even abbreviated ones, always ranks first, so other lines need not be read.
  const tests = read.filter(({ finding }) => finding.kind === "test");
  if (tests.some(({ weakness }) => !weakness || weakness === WEAKNESSES.abbreviated))
    return { candidates: read, signs: [] };

  const signs = readSigns(lines, passages, read);
  const named = read.map((candidate) => addTestName(candidate, lines, signs));
  const names = read.map(({ finding }) => finding.testName ?? "").join("\n");
  const stated = ERROR_SIGNS.flatMap((sign) => readLinesWith(sign, lines, signs)).filter(
    (candidate) => !repeatsTestName(candidate, names),
  );
  return { candidates: [...named, ...stated].sort((a, b) => a.passage.at - b.passage.at), signs };
}

function readSigns(lines: readonly string[], passages: readonly Passage[], read: readonly Candidate[]): LineSigns {
  const signs: LineSigns = lines.map(() => undefined);
  const vague = new Set(
    read.filter((each) => each.weakness || reportsOnlyChildFailure(each)).map(({ passage }) => passage),
  );
  for (const passage of passages) {
    const { at, end, findings } = passage;
    const messageLines = findings
      .slice(0, MAX_OF_A_SIGN)
      .map(({ testName, chain }) => testName ?? chain[0].message.slice(0, 40));
    // If the format found only test names, the fallback may find their details. Not in a report that `expandReports`
    // wrote.
    const hasOnlyNames =
      vague.has(passage) &&
      !lines[at]?.startsWith(FAILURE_HEADING) &&
      findings.every((each) => findWeakness(each) === WEAKNESSES.test);
    for (const [offset, line] of lines.slice(at, end).entries()) {
      // A format also takes lines in which it finds no failure, such as tests that passed and a wrapper's notes.
      const sign = findings.length === 0 ? classifyLine(line) : undefined;
      // When a finding is vague, the lines that its format did not use stay open to the fallback, as they may hold the
      // detail.
      const isPassedOver =
        vague.has(passage) && offset > 0 && !messageLines.some((words) => words && line.includes(words));
      if (!isPassedOver && !(hasOnlyNames && classifyLine(line) === "failed test"))
        signs[at + offset] = isProgress(sign) || sign === "summary" ? sign : "read";
    }
  }
  // Once a wrapper has said that its child failed, the lines that it goes on to tag as errors are advice.
  let isAdvice = false;
  let isHelp = false;
  for (const [at, line] of lines.entries()) {
    const isTagged = ERROR_TAG.test(line);
    isAdvice = isTagged && (isAdvice || saysChildFailed(line) || givesAdvice(line));
    isHelp = HELP_HEADING.test(line) || (isHelp && IN_HELP.test(line));
    if (isHelp) signs[at] ??= "read";
    if (IGNORES_LAST_LINE.test(lines[at + 1] ?? "")) signs[at] ??= "warning";
    if (line !== "") signs[at] ??= isAdvice && findPlaces(line).length === 0 ? "summary" : classifyLine(line);
    // Right above a test that passed, "when the file does not exist" is its heading.
    if (signs[at] === "passed test" && isWeakSign(signs[at - 1])) signs[at - 1] = undefined;
  }
  const isPlacedWarning = (sign: LineSigns[number], at: number): boolean =>
    sign === "warning" && findPlaces(lines[at] ?? "").length > 0;
  return failsOnWarnings(lines) ? signs.map((sign, at) => (isPlacedWarning(sign, at) ? "complaint" : sign)) : signs;
}

export function isWeakSign(sign: LineSigns[number]): boolean {
  return sign === "complaint" || sign === "mention";
}

/** Whether a line only repeats a failed test's name. A name such as "does not throw" looks like an error message. */
function repeatsTestName({ finding: { chain } }: Candidate, names: string): boolean {
  const messageLines = chain[0].message.split(/:?$\n?/m).filter(Boolean);
  return chain[0].type === undefined && messageLines.length > 0 && messageLines.every((line) => names.includes(line));
}

/** Whether its only message is that a child process failed, as in `exited with code 1`. */
export function reportsOnlyChildFailure({ finding: { chain } }: Candidate): boolean {
  return chain.every(({ message }) => !message.includes("\n") && saysChildFailed(message));
}

function toCandidate(read: Finding, passage: Passage, sign?: ErrorSign): Candidate {
  const [{ type, message }] = read.chain;
  const finding: Finding = read.kind === "error" && NOTICE.test(type ?? message) ? { ...read, kind: "warning" } : read;
  return { finding, weakness: findWeakness(finding), sign, passage };
}

/** When a test runner has no format, attaches the failed test's name to the error that a format read below it. */
function addTestName(candidate: Candidate, lines: readonly string[], signs: LineSigns): Candidate {
  const { finding, passage } = candidate;
  if (finding.kind === "test" || finding.kind === "warning" || finding.isBuild || passage.findings.length > 1)
    return candidate;
  const floor = Math.max(passage.floor, passage.at - LINES_UNDER_NAME);
  const at = floor + signs.slice(floor, passage.at).lastIndexOf("failed test");
  if (at < floor || signs.slice(at, passage.at).some(isProgress)) return candidate;
  const title = FAILURES_HEADING.test(lines[at] ?? "") ? findLine(lines, at + 1, Boolean) : at;
  const named: Finding = { ...finding, kind: "test", testName: parseTitle(lines[title] ?? "").testName };
  return toCandidate(named, { ...passage, at, findings: [named] });
}

function readLinesWith(sign: ErrorSign, lines: readonly string[], signs: LineSigns): Candidate[] {
  const starts: number[] = [];
  for (let at = signs.indexOf(sign); at >= 0; at = signs.indexOf(sign, at + 1)) {
    const previous = starts.at(-1);
    if (previous === undefined || !continuesPrevious(lines, previous, at)) starts.push(at);
  }
  const unread = (from: number, to: number): string[] =>
    lines.slice(from, to).filter((line, offset) => line !== "" && signs[from + offset] !== "read");

  return starts.flatMap((at, index) => {
    if (index >= MAX_OF_A_SIGN && index < starts.length - MAX_OF_A_SIGN) return [];
    const isHeading = [FAILURES_HEADING, PROBLEMS_HEADING].some((heading) => heading.test(lines[at] ?? ""));
    if (isHeading && signs[findLine(lines, at + 1, Boolean)] === "read") return [];
    const floor = Math.max((starts[index - 1] ?? -1) + 1, at - LINES_AROUND);
    const following = starts[index + 1] ?? lines.length;
    const end = Math.min(following, at + LINES_AROUND);
    const own = unread(at, end);
    const surroundings: Surroundings = {
      own,
      before: unread(floor, at),
      earlier: unread(Math.max(0, at - LINES_AROUND), at),
      next: own.length === 1 ? lines[following] : undefined,
      isLast: end === lines.length,
    };
    const finding = sign === "failed test" ? readFailedTest(surroundings) : readStatedError(surroundings, sign);
    return toCandidate(finding, { floor: Math.max(0, at - LINES_AROUND), at, end, findings: [finding] }, sign);
  });
}

/** A cause, the rest of a sentence, or the first entry under a heading belongs to the line above it. */
function continuesPrevious(lines: readonly string[], previous: number, at: number): boolean {
  const above = lines[previous] ?? "";
  if (FAILURES_HEADING.test(above)) return at - previous < LINES_UNDER_NAME && !FAILURES_HEADING.test(lines[at] ?? "");
  return CAUSE.test(lines[at] ?? "") || (previous === at - 1 && above.endsWith(":"));
}

import { findCandidates, reportsOnlyChildFailure } from "./candidates.ts";
import { readDescription, readLastOutput } from "./fallback/description.ts";
import type { Finding } from "./formats/format.ts";
import { findLine } from "./lines.ts";
import { dropPassedBuildSteps, findSuspectSteps, type Step } from "./log/steps.ts";
import { toLines, unwrap } from "./log/unwrap.ts";
import { type RankedCandidate, rank } from "./rank.ts";
import { findWeakness, WEAKNESSES } from "./weakness.ts";

/** A failed command's last output ranks above a summary, and above a weak sign that much output followed. */
const LAST_OUTPUT_SCORE = 31;
/** In a log that marks no step as failed, an earlier step is chosen only if its error has at least this score. */
const SURE_SCORE = 45;
const LAST_STEP_MIN_SCORE = 36;

const POINTER = /\n\[… error (?<number>\d{1,4}) of this report is meant …\]\s*$/;
const POINTER_LENGTH = 60;

/** One step's output, or all of a text that has no steps. */
export interface Output {
  lines: string[];
  /** The CI system's note that the step failed. */
  ending: string;
}

export interface ChosenError extends RankedCandidate {
  output: Output;
}

export interface Choice {
  /** The cause first. */
  chosen: [ChosenError, ...ChosenError[]];
  hasError: boolean;
  /** The steps that the errors are from, in a log that has steps. */
  steps: Output[] | undefined;
}

/** Finds the step that failed, and ranks what in it may be the cause. */
export function chooseCause(redacted: string): Choice {
  const pointer = POINTER.exec(redacted.slice(-POINTER_LENGTH));
  if (!pointer) return chooseInText(redacted);
  const choice = chooseInText(redacted.slice(0, -pointer[0].length));
  const [first] = choice.chosen;
  const meant = choice.chosen[Number(pointer.groups?.number) - 1] ?? first;
  return { ...choice, chosen: [{ ...meant, isFailure: true }, ...choice.chosen.filter((each) => each !== meant)] };
}

/** Some errors cannot be cut out of a shared report, such as an exception group. A note then says which is meant. */
export function appendErrorPointer(report: string, index: number): string {
  return `${report}\n[… error ${index + 1} of this report is meant …]`;
}

function chooseInText(redacted: string): Choice {
  const log = dropPassedBuildSteps(unwrap(redacted));
  const steps = findSuspectSteps(log);
  const readings = (steps ?? [{ output: log, outcome: "unknown", ending: "" }]).map(readStep);
  const [first, ...others] =
    steps?.[0]?.outcome === "unknown" ? pickLikeliestStep(readings) : orderFailedSteps(readings);
  if (first) {
    const outputs = steps && [...new Set([first, ...others].map(({ output }) => output))];
    return { chosen: [first, ...others], hasError: true, steps: outputs };
  }

  const output = { lines: toLines(log), ending: "" };
  const finding = { ...readDescription(output.lines), ...(steps && { weakness: WEAKNESSES.noError }) };
  return { chosen: [{ ...rankWholeOutput(finding, output.lines), output }], hasError: false, steps: undefined };
}

function readStep({ output: text, ending: mark, outcome }: Step): ChosenError[] {
  const endingLines = toLines(mark);
  // Travis echoes a script of several lines above its output, and quotes it again at the end.
  const all = toLines(text);
  const echo = findLine(all, 0, (line) => !mark.includes(line.trim()), endingLines.length - 1);
  const output = { lines: all.slice(echo), ending: endingLines.join("\n") };
  const { lines, ending } = output;
  const { candidates, signs } = findCandidates(lines);
  const ranked = rank(candidates, lines, signs);
  const best = ranked[0];
  const hasFailed =
    outcome !== "unknown" ||
    signs.includes("summary") ||
    best?.weakness === WEAKNESSES.summary ||
    (best && reportsOnlyChildFailure(best));
  if (hasFailed && (best?.score ?? 0) < LAST_OUTPUT_SCORE) {
    const rawMessage = readLastOutput(lines.filter((_, at) => signs[at] !== "read"));
    const whole = rawMessage && rankWholeOutput(rawMessage, lines);
    if (whole && (!whole.weakness || !best || (best.weakness && reportsOnlyChildFailure(best))))
      return [{ ...whole, output, isLastOutput: true }];
    const silent = { ...readDescription([ending]), weakness: WEAKNESSES.summary };
    if (!best && ending) return [{ ...rankWholeOutput(silent, lines), output, isLastOutput: true }];
  }
  return ranked.map((each) => ({ ...each, output }));
}

/**
 * Orders the failed steps: those with a failed test, then those with another clear error, then those with only a weak
 * error or a symptom. Within each group, the likeliest step stays first.
 */
function orderFailedSteps(readings: ChosenError[][]): ChosenError[] {
  const order = ([best]: ChosenError[]): number => {
    if (!best || best.weakness || best.finding.kind === "symptom") return 2;
    return best.finding.kind === "test" ? 0 : 1;
  };
  return readings.toSorted((a, b) => order(a) - order(b)).flat();
}

function pickLikeliestStep(readings: ChosenError[][]): ChosenError[] {
  const [last = []] = readings;
  const isSure = ([best]: ChosenError[]): boolean => (best?.score ?? 0) >= SURE_SCORE;
  const isDecided = last[0] && !last[0].weakness && last[0].score >= LAST_STEP_MIN_SCORE;
  return isDecided ? last : (readings.find(isSure) ?? last);
}

function rankWholeOutput(finding: Finding, lines: readonly string[]): RankedCandidate {
  const passage = { floor: 0, at: Math.max(0, lines.length - 60), end: lines.length, findings: [finding] };
  const weakness = findWeakness(finding);
  return { finding, weakness, sign: undefined, passage, score: LAST_OUTPUT_SCORE, isFailure: true };
}

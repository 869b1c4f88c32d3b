import { findCandidates, isRelay } from "./candidates.ts";
import { readDescription, readLastWords } from "./fallback/description.ts";
import type { Finding } from "./formats/format.ts";
import { findLine, toLines, unwrap } from "./log/lines.ts";
import { dropPassedBuildSteps, findSuspectSteps, type Step } from "./log/steps.ts";
import { type Ranked, rank } from "./rank.ts";
import { findWeakness, WEAKNESSES } from "./weakness.ts";

/** What a failed command said last outranks a summary, and a doubtful line that much output followed. */
const LAST_WORDS_SCORE = 31;
/** In a log that marks no step as failed, an earlier step is believed only with an error this sure. */
const SURE_SCORE = 45;
const DOUBTFUL_AT_THE_END = 36;

const POINTER = /\n\[… error (?<number>\d{1,4}) of this report is meant …\]\s*$/;
const POINTER_LENGTH = 60;

/** One step's output, or all of a text that has no steps. */
export interface Output {
  lines: string[];
  /** The CI system's note that the step failed. */
  ending: string;
}

export interface Chosen extends Ranked {
  output: Output;
}

export interface Choice {
  /** The cause first. */
  chosen: [Chosen, ...Chosen[]];
  hasError: boolean;
  /** The steps that the errors are from, in a log that has steps. */
  steps: Output[] | undefined;
}

/** Finds the step that failed, and ranks what in it may be the cause. */
export function choose(redacted: string): Choice {
  const pointer = POINTER.exec(redacted.slice(-POINTER_LENGTH));
  if (!pointer) return chooseIn(redacted);
  const choice = chooseIn(redacted.slice(0, -pointer[0].length));
  const [first] = choice.chosen;
  const meant = choice.chosen[Number(pointer.groups?.number) - 1] ?? first;
  return { ...choice, chosen: [{ ...meant, isFailure: true }, ...choice.chosen.filter((each) => each !== meant)] };
}

/** Some errors cannot be cut out of a shared report, such as an exception group. A note then says which is meant. */
export function pointAt(report: string, index: number): string {
  return `${report}\n[… error ${index + 1} of this report is meant …]`;
}

function chooseIn(redacted: string): Choice {
  const log = dropPassedBuildSteps(unwrap(redacted));
  const steps = findSuspectSteps(log);
  const readings = (steps ?? [{ output: log, outcome: "unknown", ending: "" }]).map(readStep);
  const [first, ...others] = steps?.[0]?.outcome === "unknown" ? likeliest(readings) : everyFailure(readings);
  if (first) {
    const outputs = steps && [...new Set([first, ...others].map(({ output }) => output))];
    return { chosen: [first, ...others], hasError: true, steps: outputs };
  }

  const output = { lines: toLines(log), ending: "" };
  const finding = { ...readDescription(output.lines), ...(steps && { weakness: WEAKNESSES.noError }) };
  return { chosen: [{ ...asWhole(finding, output.lines), output }], hasError: false, steps: undefined };
}

function readStep({ output: text, ending: mark, outcome }: Step): Chosen[] {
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
    (best && isRelay(best));
  if (hasFailed && (best?.score ?? 0) < LAST_WORDS_SCORE) {
    const said = readLastWords(lines.filter((_, at) => signs[at] !== "read"));
    const whole = said && asWhole(said, lines);
    if (whole && (!whole.weakness || !best || (best.weakness && isRelay(best))))
      return [{ ...whole, output, isLastWords: true }];
    const silent = { ...readDescription([ending]), weakness: WEAKNESSES.summary };
    if (!best && ending) return [{ ...asWhole(silent, lines), output, isLastWords: true }];
  }
  return ranked.map((each) => ({ ...each, output }));
}

/**
 * The likeliest step holds the cause, unless it only prints what is left of a failure that another step tells. As in one
 * step, a failed test comes before any other error.
 */
function everyFailure(readings: Chosen[][]): Chosen[] {
  const order = ([best]: Chosen[]): number => {
    if (!best || best.weakness || best.finding.kind === "symptom") return 2;
    return best.finding.kind === "test" ? 0 : 1;
  };
  return readings.toSorted((a, b) => order(a) - order(b)).flat();
}

function likeliest(readings: Chosen[][]): Chosen[] {
  const [last = []] = readings;
  const isSure = ([best]: Chosen[]): boolean => (best?.score ?? 0) >= SURE_SCORE;
  const isDecided = last[0] && !last[0].weakness && last[0].score >= DOUBTFUL_AT_THE_END;
  return isDecided ? last : (readings.find(isSure) ?? last);
}

function asWhole(finding: Finding, lines: readonly string[]): Ranked {
  const passage = { floor: 0, at: Math.max(0, lines.length - 60), end: lines.length, findings: [finding] };
  return {
    finding,
    weakness: findWeakness(finding),
    sign: undefined,
    passage,
    score: LAST_WORDS_SCORE,
    isFailure: true,
  };
}

// A trace's first answer: the failure, the calls that led to it, and the suspects.

import { quote } from "../../core/debug/quote.ts";
import type { TracedFailure, TraceReport } from "../../core/protocol/trace.ts";
import { formatCount } from "../../core/text/counted.ts";
import type { Outcome } from "../debug/probe/report.ts";
import { renderCallTree } from "./call-tree.ts";
import type { Evidence } from "./candidates.ts";
import { describeValue } from "./describe.ts";
import { type FailingRun, findLine } from "./failing-run.ts";
import { rankFunctions } from "./ranking.ts";
import type { Recorded } from "./session.ts";
import type { RecordedSources } from "./sources.ts";
import { readStatement } from "./statements.ts";
import { chooseSuspects, describeSuspect, standsOut } from "./suspects.ts";

const CHARS = { message: 360, value: 200, test: 160, body: 300 };
const OTHER_FAILURES = 4;
const NOTES = {
  nothingRecorded:
    "No call of the project's own JavaScript, TypeScript or Python led to this. For Go, C, C++ or Rust, use debug_probe.",
  noCalls:
    "None of the project's functions ran before the failure. Look at the line that failed, and at what it imports.",
  unclear: "Nothing stands out, so take these suspects as places to start.",
  partial: "This test was recorded only in part. Run it alone, or name it as the test to trace.",
  cut: "The run recorded more than is read, so some tests were left out. Run fewer.",
};
const NEXT = "To look closer, pass traceId with a call's number, a function's name, or the origin of a variable.";

interface SummaryInput extends Recorded {
  sources: RecordedSources;
  /** Hides the secrets that the recording showed. */
  mask(text: string): string;
  /** What the caller asked for. */
  test: string | undefined;
}

export function hasFailed({ status, code, trigger }: Outcome): boolean {
  return status === "exited" ? code !== 0 : status === "timed_out" || (trigger?.status ?? 500) >= 400;
}

export function summarise(input: SummaryInput, evidence: Evidence | undefined): TraceReport {
  const { outcome, recording, tail, mask, test } = input;
  const { status, code: exit_code, trigger } = outcome;
  const unit = evidence?.run.unit;
  const isFailure = hasFailed(outcome) || unit?.hasFailed === true;
  if (!isFailure && recording.passed.length > 0) {
    const note = `${formatCount(recording.passed.length, "test")} passed and none failed, so there is nothing to explain.`;
    return { status, exit_code, failure: null, suspects: [], calls: [], notes: [note] };
  }

  const ranked = evidence ? rankFunctions(evidence) : [];
  const suspects = chooseSuspects(ranked);
  const others = recording.units.flatMap((other) => (other !== unit && other.hasFailed ? (other.name ?? []) : []));
  const named = others.slice(0, OTHER_FAILURES).map((name) => quote(mask(name), CHARS.test));
  const notes = [
    ranked.length === 0 && (unit ? NOTES.noCalls : NOTES.nothingRecorded),
    ranked.length > 0 && !standsOut(ranked) && NOTES.unclear,
    test !== undefined &&
      !unit?.name?.includes(test) &&
      `No test that failed has "${quote(test, CHARS.test)}" in its name.`,
    unit?.isComplete === false && NOTES.partial,
    recording.isCut && NOTES.cut,
  ].filter((note) => typeof note === "string");
  return {
    status,
    exit_code,
    failure: isFailure ? describeFailure(input, evidence?.run) : null,
    suspects: evidence ? suspects.map((suspect, rank) => describeSuspect(suspect, rank, evidence)) : [],
    calls: evidence ? renderCallTree(evidence, suspects, ranked) : [],
    other_failures:
      others.length > OTHER_FAILURES
        ? [...named, `…+${others.length - OTHER_FAILURES}`]
        : others.length > 0
          ? named
          : undefined,
    trigger: trigger && {
      status: trigger.status,
      body: trigger.body && quote(mask(trigger.body), CHARS.body),
      error: trigger.error,
    },
    // A test's failure is told above, and the rest of a runner's output adds nothing to it.
    output: unit?.name === undefined ? mask(tail) || undefined : undefined,
    notes: notes.length > 0 ? notes : undefined,
    next: suspects.length > 0 ? NEXT : undefined,
  };
}

function describeFailure(input: SummaryInput, run: FailingRun | undefined): TracedFailure {
  const { sources, mask } = input;
  const { error, failed, unit, stack: [thrower] = [] } = run ?? {};
  const isInTest = failed?.path !== undefined && (unit?.name !== undefined || (!thrower && error !== undefined));
  const [file, line] = isInTest ? [failed.path, failed.line] : [thrower?.func.path, thrower && findLine(thrower)];
  const differs = JSON.stringify(error?.actual) !== JSON.stringify(error?.expected);
  const [actual, expected] = [error?.actual, error?.expected].map((value) =>
    differs && value ? describeValue("", value, CHARS.value) : undefined,
  );
  return {
    test: unit?.name === undefined ? undefined : quote(mask(unit.name), CHARS.test),
    file,
    line,
    code: file && line ? sources.show(file, line, CHARS.value, readStatement) : undefined,
    error: quote(mask(describeEnding(input, run)), CHARS.message).replace(/\s+/g, " "),
    actual,
    expected,
  };
}

function describeEnding(
  { outcome: { status, trigger }, recognition }: SummaryInput,
  run: FailingRun | undefined,
): string {
  if (run?.error) return `${run.error.type}: ${run.error.message}`;
  if (status === "timed_out") return "It ran out of time.";
  if (!trigger?.status) return recognition.errors[0].headline;
  const threw = run?.stack[0]?.threw;
  return `The server answered ${trigger.status}. ${threw ? describeValue("", threw, CHARS.message) : ""}`;
}

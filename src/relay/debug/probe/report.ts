import { quote } from "../../../core/debug/quote.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import type { ExceptionReport, FrameReport, ProbeReport, RunReport } from "../../../core/protocol/debugging.ts";
import type { Root } from "../../root.ts";
import type { Command } from "../../run/command.ts";
import type { Output } from "../../run/output.ts";
import type { RunOutcome } from "../../run/process-tree.ts";
import type { SourceLines } from "../source-lines.ts";
import { explainNoHits } from "../why-not.ts";
import { type FailureException, findFailureException } from "./failure-exception.ts";
import type { Findings, Probe, Throw } from "./findings.ts";
import { listMentioned } from "./findings.ts";
import { nameTest, type ProbeHits, previewVariables, renderHits } from "./hits.ts";
import { listNotes } from "./notes.ts";
import { findPrimaryFailure, type PrimaryFailure } from "./primary.ts";
import { showWhole } from "./whole.ts";

/**
 * In characters of indented JSON, which is longer than either form of an answer. With what the gateway adds, a
 * report on one probe or none stays within 600 tokens, besides the values that were asked for whole.
 */
const BUDGET = { first: 2_300, nextProbe: 1_100, expression: 200 };
/** The size of each part at full scale. The report is rendered at smaller scales until it fits. */
const CHARS = { frame: 900, message: 400, body: 300, output: 700 };
const SCALES = [1, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2];

export interface Outcome extends Omit<RunOutcome, "trigger"> {
  trigger?: RunReport["trigger"];
  runningAt?: Throw["frames"] | undefined;
}

export interface FinishedRun {
  root: Root;
  command: Command;
  outcome: Outcome;
  probes: Probe[];
  findings: Findings;
  output: Output;
  sources: SourceLines;
  pasted?: ErrorKey | undefined;
}

export async function buildReport(run: FinishedRun): Promise<RunReport> {
  const { status, code, trigger } = run.outcome;
  const hasFailed = status === "exited" ? code !== 0 : trigger !== undefined && (trigger.status ?? 500) >= 400;
  const printed = `${run.output.whole}\n${trigger?.body ?? ""}`;
  const { failed } = run.findings;
  const primary = hasFailed || failed.length > 0 ? findPrimaryFailure(printed, failed, run.pasted?.signature) : {};
  // A test can fail in a run that passes, as when it is tried again.
  const chosen = findFailureException(
    run.findings,
    hasFailed || status !== "exited" ? primary : {},
    printed,
    hasFailed,
  );
  const notes = await listNotes(run, primary, chosen, hasFailed);
  const hits = new Map<Probe, ProbeHits>();
  for (const probe of run.probes) hits.set(probe, await gatherHits(probe, run, primary));
  const expressions = run.probes.flatMap((probe) => probe.expressions).length;
  const budget = BUDGET.first + BUDGET.nextProbe * Math.max(run.probes.length - 1, 0) + BUDGET.expression * expressions;

  let report: RunReport = { status };
  for (const scale of SCALES) {
    report = { ...(await renderReport(run, chosen, hits, scale)), notes: notes.length > 0 ? notes : undefined };
    if (JSON.stringify(report, omitWholeValues, 1).length <= budget) break;
  }
  return report;
}

function omitWholeValues(key: string, value: unknown): unknown {
  return key === "whole" && typeof value === "object" ? undefined : value;
}

async function renderReport(
  run: FinishedRun,
  chosen: FailureException | undefined,
  hits: Map<Probe, ProbeHits>,
  scale: number,
): Promise<RunReport> {
  const { outcome, probes, sources } = run;
  const { status, code, signal, trigger, runningAt } = outcome;
  // With values to show, the output is mostly a trace that they repeat.
  const outputScale = chosen?.exception.frames.length || probes.length > 0 ? scale * scale * 0.5 : 2 * scale;
  return {
    status,
    exit_code: code,
    signal,
    test: chosen?.exception.test && nameTest(chosen.exception.test),
    exception: chosen && (await renderException(chosen.exception, sources, chosen.cause ? scale / 2 : scale)),
    cause: chosen?.cause && (await renderException(chosen.cause, sources, scale)),
    other_exception: chosen?.other && (await renderException(chosen.other, sources, scale / 2)),
    running_at: runningAt && (await renderFrames(runningAt, sources, scale)),
    probes: probes.length > 0 ? [...hits].map(([probe, its]) => renderProbe(probe, its, run, scale)) : undefined,
    trigger: trigger && {
      status: trigger.status,
      body: excerpt(trigger.body, CHARS.body * scale),
      error: trigger.error,
    },
    output: run.output.tail(CHARS.output * outputScale) || undefined,
  };
}

async function renderException(
  { type, message, frames }: Throw,
  sources: SourceLines,
  scale: number,
): Promise<ExceptionReport> {
  return {
    type: excerpt(type, 80) ?? "",
    message: excerpt(message, Math.max(CHARS.message * scale, 100)) ?? "",
    frames: await renderFrames(frames, sources, scale),
  };
}

/** Each frame gets half the room of the one that it called. */
function renderFrames(frames: Throw["frames"], sources: SourceLines, scale: number): Promise<FrameReport[]> {
  return Promise.all(
    frames.slice(0, Math.ceil(8 * scale)).map(async (frame, depth) => ({
      file: frame.path,
      line: frame.line,
      function: excerpt(frame.name, 80) ?? "",
      code: depth === 0 ? await sources.showLine(frame) : undefined,
      locals: previewVariables(frame.locals, (CHARS.frame * scale) / 2 ** depth, await sources.listNamesNear(frame)),
    })),
  );
}

function renderProbe({ breakpoint }: Probe, hits: ProbeHits, { outcome }: FinishedRun, scale: number): ProbeReport {
  const { spec, boundLine = spec.line, hits: count } = breakpoint;
  const head = { file: spec.label, line: boundLine, function: excerpt(hits.functionName, 80), count };
  if (count === 0) return { ...head, why_not: explainNoHits(breakpoint, outcome.status === "exited") };
  return { ...head, hits: renderHits(hits, scale) };
}

async function gatherHits(
  probe: Probe,
  { findings, sources, probes }: FinishedRun,
  primary: PrimaryFailure,
): Promise<ProbeHits> {
  const { spec, boundLine = spec.line } = probe.breakpoint;
  const ranked = findings.rankHits(probe, primary.test);
  const asking = probes.filter(({ whole = [], expressions }) => whole.length + expressions.length > 0);
  const mentioned = await listMentioned(probe, { path: spec.label, line: boundLine }, sources);
  // When room is short, a call's arguments matter more than the outer variables that it uses.
  const { parameters = [] } = spec.function ?? {};
  for (const { name } of parameters.length > 0 ? (ranked[0]?.locals ?? []) : []) {
    if (!parameters.includes(name)) mentioned.delete(name);
  }
  return {
    ranked,
    whole: showWhole(probe, ranked, 1 / Math.max(asking.length, 1)),
    mentioned,
    functionName: spec.function?.names.at(-1),
  };
}

function excerpt(text: string | undefined, chars: number): string | undefined {
  return text ? quote(text, chars) : undefined;
}

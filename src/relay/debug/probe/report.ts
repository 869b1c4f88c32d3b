import { quote } from "../../../core/debug/quote.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import type { ExceptionReport, FrameReport, ProbeReport, RunReport } from "../../../core/protocol/debugging.ts";
import type { Root } from "../../root.ts";
import type { Command } from "../../run/command.ts";
import type { Output } from "../../run/output.ts";
import type { RunOutcome } from "../../run/wait.ts";
import type { SourceLines } from "../source-lines.ts";
import { whyNot } from "../why-not.ts";
import { type Culprit, findCulprit } from "./culprit.ts";
import type { Findings, Probe, Throw } from "./findings.ts";
import { listMentioned } from "./findings.ts";
import { drawHits, type Hits, nameTest, show } from "./hits.ts";
import { notesOn } from "./notes.ts";
import { findPrimary, type Primary } from "./primary.ts";
import { showWhole } from "./whole.ts";

/**
 * In characters of indented JSON, which is longer than either form of an answer. With what the gateway adds, a
 * report on one probe or none stays within 600 tokens, besides the values that were asked for whole.
 */
const BUDGET = { first: 2_300, nextProbe: 1_100, expression: 200 };
/** What each part may take at full scale. The report is drawn at smaller scales until it fits. */
const CHARS = { frame: 900, message: 400, body: 300, output: 700 };
const SCALES = [1, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2];

export interface Outcome extends Omit<RunOutcome, "trigger"> {
  trigger?: RunReport["trigger"];
  runningAt?: Throw["frames"] | undefined;
}

export interface Run {
  root: Root;
  command: Command;
  outcome: Outcome;
  probes: Probe[];
  findings: Findings;
  output: Output;
  sources: SourceLines;
  pasted?: ErrorKey | undefined;
}

export async function reportOf(run: Run): Promise<RunReport> {
  const { status, code, trigger } = run.outcome;
  const hasFailed = status === "exited" ? code !== 0 : trigger !== undefined && (trigger.status ?? 500) >= 400;
  const printed = `${run.output.whole}\n${trigger?.body ?? ""}`;
  const { failed } = run.findings;
  const primary = hasFailed || failed.length > 0 ? findPrimary(printed, failed, run.pasted?.signature) : {};
  // A test can fail in a run that passes, as when it is tried again.
  const culprit = findCulprit(run.findings, hasFailed || status !== "exited" ? primary : {}, printed, hasFailed);
  const notes = await notesOn(run, primary, culprit, hasFailed);
  const hits = new Map<Probe, Hits>();
  for (const probe of run.probes) hits.set(probe, await gatherHits(probe, run, primary));
  const expressions = run.probes.flatMap((probe) => probe.expressions).length;
  const budget = BUDGET.first + BUDGET.nextProbe * Math.max(run.probes.length - 1, 0) + BUDGET.expression * expressions;

  let report: RunReport = { status };
  for (const scale of SCALES) {
    report = { ...(await draw(run, culprit, hits, scale)), notes: notes.length > 0 ? notes : undefined };
    if (JSON.stringify(report, withoutWhole, 1).length <= budget) break;
  }
  return report;
}

function withoutWhole(key: string, value: unknown): unknown {
  return key === "whole" && typeof value === "object" ? undefined : value;
}

async function draw(run: Run, culprit: Culprit | undefined, hits: Map<Probe, Hits>, scale: number): Promise<RunReport> {
  const { outcome, probes, sources } = run;
  const { status, code, signal, trigger, runningAt } = outcome;
  // With values to show, the output is mostly a trace that they repeat.
  const outputScale = culprit?.exception.frames.length || probes.length > 0 ? scale * scale * 0.5 : 2 * scale;
  return {
    status,
    exit_code: code,
    signal,
    test: culprit?.exception.test && nameTest(culprit.exception.test),
    exception: culprit && (await exceptionOf(culprit.exception, sources, culprit.cause ? scale / 2 : scale)),
    cause: culprit?.cause && (await exceptionOf(culprit.cause, sources, scale)),
    other_exception: culprit?.other && (await exceptionOf(culprit.other, sources, scale / 2)),
    running_at: runningAt && (await framesOf(runningAt, sources, scale)),
    probes: probes.length > 0 ? [...hits].map(([probe, its]) => probeOf(probe, its, run, scale)) : undefined,
    trigger: trigger && {
      status: trigger.status,
      body: excerpt(trigger.body, CHARS.body * scale),
      error: trigger.error,
    },
    output: run.output.tail(CHARS.output * outputScale) || undefined,
  };
}

async function exceptionOf(
  { type, message, frames }: Throw,
  sources: SourceLines,
  scale: number,
): Promise<ExceptionReport> {
  return {
    type: excerpt(type, 80) ?? "",
    message: excerpt(message, Math.max(CHARS.message * scale, 100)) ?? "",
    frames: await framesOf(frames, sources, scale),
  };
}

/** Each frame gets half the room of the one that it called. */
function framesOf(frames: Throw["frames"], sources: SourceLines, scale: number): Promise<FrameReport[]> {
  return Promise.all(
    frames.slice(0, Math.ceil(8 * scale)).map(async (frame, depth) => ({
      file: frame.path,
      line: frame.line,
      function: excerpt(frame.name, 80) ?? "",
      code: depth === 0 ? await sources.at(frame) : undefined,
      locals: show(frame.locals, (CHARS.frame * scale) / 2 ** depth, await sources.mentioned(frame)),
    })),
  );
}

function probeOf({ breakpoint }: Probe, hits: Hits, { outcome }: Run, scale: number): ProbeReport {
  const { spec, boundLine = spec.line, hits: count } = breakpoint;
  const head = { file: spec.label, line: boundLine, function: excerpt(hits.functionName, 80), count };
  if (count === 0) return { ...head, why_not: whyNot(breakpoint, outcome.status === "exited") };
  return { ...head, hits: drawHits(hits, scale) };
}

async function gatherHits(probe: Probe, { findings, sources, probes }: Run, primary: Primary): Promise<Hits> {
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

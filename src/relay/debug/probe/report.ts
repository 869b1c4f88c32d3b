import { changesIn } from "../../../core/debug/changes.ts";
import { previewAll } from "../../../core/debug/preview.ts";
import { quote } from "../../../core/debug/quote.ts";
import type { Variable } from "../../../core/debug/value.ts";
import type {
  ExceptionReport,
  FrameReport,
  HitReport,
  ProbeReport,
  RunReport,
} from "../../../core/protocol/debugging.ts";
import type { Root } from "../../root.ts";
import type { Command } from "../../run/command.ts";
import type { Output } from "../../run/output.ts";
import type { Ending } from "../../run/process-tree.ts";
import type { SourceLines } from "../source-lines.ts";
import { whyNot } from "../why-not.ts";
import { type Culprit, findCulprit } from "./culprit.ts";
import type { Findings, Probe, Throw } from "./findings.ts";
import { notesOn } from "./notes.ts";

/**
 * In characters of indented JSON, which is longer than either form of an answer. With what the gateway adds, a
 * report on one probe or none stays within 600 tokens.
 */
const BUDGET = { first: 2_300, nextProbe: 1_100, expression: 200 };
/** What each part may take at full scale. The report is drawn at smaller scales until it fits. */
const CHARS = { frame: 900, hit: 700, expression: 300, message: 400, body: 300, output: 700 };
const SCALES = [1, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2];

export interface Outcome extends Ending {
  status: Exclude<RunReport["status"], "pending">;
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
}

export async function reportOf(run: Run): Promise<RunReport> {
  const { status, code, trigger } = run.outcome;
  const hasFailed = status === "exited" ? code !== 0 : trigger !== undefined && (trigger.status ?? 500) >= 400;
  const culprit = findCulprit(run.findings.throws, `${run.output.whole}\n${trigger?.body ?? ""}`, hasFailed);
  const notes = await notesOn(run, culprit, hasFailed);
  const expressions = run.probes.flatMap((probe) => probe.expressions).length;
  const budget = BUDGET.first + BUDGET.nextProbe * Math.max(run.probes.length - 1, 0) + BUDGET.expression * expressions;

  let report: RunReport = { status };
  for (const scale of SCALES) {
    report = { ...(await draw(run, culprit, scale)), notes: notes.length > 0 ? notes : undefined };
    if (JSON.stringify(report, null, 1).length <= budget) break;
  }
  return report;
}

async function draw(run: Run, culprit: Culprit | undefined, scale: number): Promise<RunReport> {
  const { outcome, probes, sources } = run;
  const { status, code, signal, trigger, runningAt } = outcome;
  // With values to show, the output is mostly a trace that they repeat.
  const outputScale = culprit || probes.length > 0 ? scale * scale * 0.5 : 2 * scale;
  return {
    status,
    exit_code: code,
    signal,
    exception: culprit && (await exceptionOf(culprit.exception, sources, culprit.cause ? scale / 2 : scale)),
    cause: culprit?.cause && (await exceptionOf(culprit.cause, sources, scale)),
    other_exception: culprit?.other && (await exceptionOf(culprit.other, sources, scale / 2)),
    running_at: runningAt && (await framesOf(runningAt, sources, scale)),
    probes: probes.length > 0 ? await Promise.all(probes.map((probe) => probeOf(probe, run, scale))) : undefined,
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

async function probeOf(probe: Probe, { findings, sources, outcome }: Run, scale: number): Promise<ProbeReport> {
  const { breakpoint } = probe;
  const place = { path: breakpoint.spec.label, line: breakpoint.boundLine ?? breakpoint.spec.line };
  const head = { file: place.path, line: place.line, count: breakpoint.hits };
  if (breakpoint.hits === 0) return { ...head, why_not: whyNot(breakpoint, outcome.status === "exited") };

  const mentioned = await sources.mentioned(place);
  const kept = findings.hitsOf(probe);
  const hits = kept.map(({ number, locals, expressions }, at): HitReport => {
    const evaluated = show(expressions, CHARS.expression * scale * expressions.length, mentioned);
    const before = at < kept.length - 1 ? kept[at - 1] : undefined;
    if (!before) return { hit: number, locals: show(locals, CHARS.hit * scale, mentioned), expressions: evaluated };
    const changed = changesIn(locals, before.locals);
    return { hit: number, changed: show(changed, (CHARS.hit * scale) / 2.5, mentioned), expressions: evaluated };
  });
  return { ...head, hits };
}

function show(
  variables: Variable[] | undefined,
  chars: number,
  mentioned: Set<string>,
): Record<string, string> | undefined {
  return variables?.length ? previewAll(variables, chars, mentioned) : undefined;
}

function excerpt(text: string | undefined, chars: number): string | undefined {
  return text ? quote(text, chars) : undefined;
}

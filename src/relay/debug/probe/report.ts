import { parsePath } from "../../../core/debug/path.ts";
import { isSecretVariable, preview, previewAll } from "../../../core/debug/preview.ts";
import { quote } from "../../../core/debug/quote.ts";
import { CAPTURE, plain, type Variable } from "../../../core/debug/value.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import type {
  ExceptionReport,
  FrameReport,
  HitReport,
  ProbeReport,
  RunReport,
} from "../../../core/protocol/debugging.ts";
import { REDACTED } from "../../../core/redaction/detector.ts";
import type { Root } from "../../root.ts";
import type { Command } from "../../run/command.ts";
import type { Output } from "../../run/output.ts";
import type { RunOutcome } from "../../run/process-tree.ts";
import { explainNoHits } from "../breakpoint.ts";
import type { Test } from "../debuggee.ts";
import type { SourceLines } from "../source-lines.ts";
import {
  type FailureException,
  findFailureException,
  findPrimaryFailure,
  type PrimaryFailure,
} from "./failure-exception.ts";
import { type Findings, findChangedVariables, type Hit, listMentioned, type Probe, type Throw } from "./findings.ts";
import { listNotes } from "./notes.ts";

/**
 * In characters of indented JSON, which is longer than either form of an answer. With what the gateway adds, a
 * report on one probe or none stays within 600 tokens, besides the values that were asked for whole.
 */
export const BUDGET = { first: 2_300, nextProbe: 1_100, expression: 200 };
/** The size of each part at full scale. The report is rendered at smaller scales until it fits. */
const CHARS = { frame: 900, message: 400, body: 300, output: 700 };
const SCALES = [1, 0.8, 0.65, 0.5, 0.4, 0.3, 0.2];

/** For one answer, beyond its usual size. */
export const WHOLE_CHARS = 9_000;
/** With room for quotes and escapes. */
const VALUE_CHARS = 1.1 * CAPTURE.chars;
/** An expression's string that is longer than this would be cut. */
const LONG_CHARS = 80;

/** What each part may take at full scale. */
const HIT_CHARS = { hit: 700, expression: 300, result: 350 };
const NAME_CHARS = 100;
/** How many hits are shown at the smallest scale and at full scale, for a function's probe or under a test runner. */
const SHOWN = { least: 3, most: 9 };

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

interface ProbeHits {
  /** The most worth showing first. */
  ranked: Hit[];
  whole: Map<Hit, Record<string, string>>;
  mentioned: Set<string>;
  /** Its own name, for a function's probe. A result is redacted as a variable of that name would be. */
  functionName: string | undefined;
}

export async function buildReport(run: FinishedRun): Promise<RunReport> {
  const { status, code, trigger } = run.outcome;
  const hasFailed = status === "exited" ? code !== 0 : trigger !== undefined && (trigger.status ?? 500) >= 400;
  const printed = `${run.output.whole}\n${trigger?.body ?? ""}`;
  const { failed } = run.findings;
  const primary = hasFailed || failed.length > 0 ? findPrimaryFailure(printed, failed, run.pasted?.signature) : {};
  // A test can fail in a run that passes, as when it is tried again.
  const explained = hasFailed || status !== "exited" ? primary : {};
  const chosen = findFailureException(run.findings, explained, printed, hasFailed);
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

async function renderException(thrown: Throw, sources: SourceLines, scale: number): Promise<ExceptionReport> {
  return {
    type: excerpt(thrown.type, 80) ?? "",
    message: excerpt(thrown.message, Math.max(CHARS.message * scale, 100)) ?? "",
    frames: await renderFrames(thrown.frames, sources, scale),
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

async function gatherHits(probe: Probe, run: FinishedRun, primary: PrimaryFailure): Promise<ProbeHits> {
  const { findings, sources, probes } = run;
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

/** The hits of one test stay together, in the order in which they happened. */
function renderHits({ ranked, whole, mentioned, functionName }: ProbeHits, scale: number): HitReport[] {
  const isPlain = !functionName && ranked.every(({ test }) => !test);
  const chosen = isPlain ? ranked : ranked.slice(0, Math.max(Math.round(SHOWN.most * scale), SHOWN.least));
  const tests = [...new Set(chosen.map(({ test }) => test))];
  const isByTest = ranked[0]?.test !== undefined && ranked[0].test.status !== "passed";
  const order = ({ test }: Hit): number => (isByTest ? tests.indexOf(test) : 0);
  const hits = chosen.toSorted((a, b) => order(a) - order(b) || a.number - b.number);

  return hits.map((hit, at): HitReport => {
    const { number, test, locals, result } = hit;
    const uncut = whole.get(hit);
    const expressions = hit.expressions.filter(({ name }) => !uncut || !Object.hasOwn(uncut, name));
    const before = hits[at - 1];
    const isLead = hit === ranked[0] || at === 0;
    const room = (HIT_CHARS.hit * scale) / (isLead ? 1 : 2.5);
    const isChange = before && before.test === test && !isLead && !functionName;
    return {
      hit: number,
      test: test && nameTest(test),
      outcome: test?.status,
      locals: isChange ? undefined : previewVariables(locals, room, mentioned),
      changed: isChange ? previewVariables(findChangedVariables(locals, before.locals), room, mentioned) : undefined,
      expressions: previewVariables(expressions, HIT_CHARS.expression * scale * expressions.length, mentioned),
      result:
        result && preview({ name: functionName ?? "", value: result }, (HIT_CHARS.result * scale) / (isLead ? 1 : 2)),
      whole: uncut,
    };
  });
}

/** A long name loses its start, since its suites say less than its own title. */
function nameTest({ name }: Test): string {
  const safe = quote(name, 10 * NAME_CHARS);
  return safe.length > NAME_CHARS ? `…${safe.slice(1 - NAME_CHARS).toWellFormed()}` : safe;
}

function previewVariables(
  variables: Variable[] | undefined,
  chars: number,
  mentioned: Set<string>,
): Record<string, string> | undefined {
  return variables?.length ? previewAll(variables, chars, mentioned) : undefined;
}

/** The values that a probe asks to see uncut: those named in `whole`, and long strings that its expressions give. */
function showWhole(probe: Probe, ranked: Hit[], share: number): Map<Hit, Record<string, string>> {
  const shown = new Map<Hit, Record<string, string>>();
  const seen = new Set<string>();
  let left = WHOLE_CHARS * share;
  for (const hit of ranked) {
    const asked = (probe.whole ?? []).map((path) => ({ label: path, variable: findAsked(probe, hit, path) }));
    const long = hit.expressions.filter(({ value }) => value.kind === "string" && value.text.length > LONG_CHARS);
    for (const { label, variable } of [...asked, ...long.map((each) => ({ label: each.name, variable: each }))]) {
      const text = preview(variable, VALUE_CHARS);
      const isFirst = hit === ranked[0];
      if (seen.has(label + text) || (text.length > left && !isFirst) || left <= 0) continue;
      seen.add(label + text);
      shown.set(hit, { ...shown.get(hit), [label]: text.length > left ? preview(variable, left) : text });
      left -= text.length;
    }
  }
  return shown;
}

/** A result is redacted under its function's name, which is often the only sign that it is a secret. */
function findAsked({ breakpoint }: Probe, { locals, result }: Hit, path: string): Variable {
  const [first = "", ...rest] = parsePath(path);
  const name = breakpoint.spec.function?.names.at(-1);
  if (first === "result" && name && result) return lookUp([{ name, value: result }], [name, ...rest]);
  return lookUp(locals, [first, ...rest]);
}

/** It looks only in what was captured, so it runs nothing. */
function lookUp(variables: Variable[], [name = "", ...rest]: string[]): Variable {
  const variable = variables.findLast((each) => each.name === name);
  if (!variable) return { name: "", value: plain(`<no ${name} was captured here>`) };
  if (rest.length === 0) return variable;
  if (isSecretVariable(name)) return { name, value: plain(REDACTED) };
  const member = lookUp(variable.value.members ?? [], rest);
  // An item of a list called `tokens` is redacted as if it were called `token`.
  return variable.value.kind === "list" && rest.length === 1 ? { ...member, name: name.replace(/s$/, "") } : member;
}

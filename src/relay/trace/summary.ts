// A trace's first answer: the failure, the calls that led to it, and the suspects.

import { previewAll } from "../../core/debug/preview.ts";
import { quote } from "../../core/debug/quote.ts";
import type { Variable } from "../../core/debug/value.ts";
import { MAX_SUSPECTS, type Suspect, type TracedFailure, type TraceReport } from "../../core/protocol/trace.ts";
import { formatCount } from "../../core/text/counted.ts";
import type { Outcome } from "../debug/probe/report.ts";
import { describeCall, describeName, describeSite, describeValue } from "./describe.ts";
import { type Call, type FailingRun, findLine, isRelevant, listOwnCallers } from "./failing-run.ts";
import type { Snapshot } from "./format.ts";
import { type Evidence, type Ranked, rankFunctions } from "./ranking.ts";
import type { Recorded } from "./session.ts";
import { heldCheckedValue, ranChangedLine, startedThrow } from "./signals.ts";
import { decodeSiteLine } from "./site.ts";
import type { RecordedSources } from "./sources.ts";
import { CALLED } from "./spectrum.ts";
import { listVariables, readHead, readStatement } from "./statements.ts";

const CHARS = { message: 360, value: 200, test: 160, body: 300 };
const OTHER_FAILURES = 4;

/** If the first suspect's share is below this, the answer says that nothing stands out. */
const CLEAR_SHARE = 0.2;
/** A function with less than this is not worth a reader's time. */
const LEAST_SHARE = 0.002;
const VALUES_CHARS = [330, 230, 170, 130, 130];
const REASONS = 2;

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
  const suspects = ranked.filter(({ share }, rank) => rank === 0 || share >= LEAST_SHARE).slice(0, MAX_SUSPECTS);
  const standsOut = (ranked[0]?.share ?? 0) >= CLEAR_SHARE;
  const others = recording.units.flatMap((other) => (other !== unit && other.hasFailed ? (other.name ?? []) : []));
  const named = others.slice(0, OTHER_FAILURES).map((name) => quote(mask(name), CHARS.test));
  if (others.length > OTHER_FAILURES) named.push(`…+${others.length - OTHER_FAILURES}`);
  const notes = [
    ranked.length === 0 && (unit ? NOTES.noCalls : NOTES.nothingRecorded),
    ranked.length > 0 && !standsOut && NOTES.unclear,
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
    other_failures: named.length > 0 ? named : undefined,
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

function describeEnding({ outcome, recognition }: SummaryInput, run: FailingRun | undefined): string {
  const { status, trigger } = outcome;
  if (run?.error) return `${run.error.type}: ${run.error.message}`;
  if (status === "timed_out") return "It ran out of time.";
  if (!trigger?.status) return recognition.errors[0].headline;
  const threw = run?.stack[0]?.threw;
  return `The server answered ${trigger.status}. ${threw ? describeValue("", threw, CHARS.message) : ""}`;
}

function describeSuspect(suspect: Ranked, rank: number, evidence: Evidence): Suspect {
  const { func, line, call } = suspect;
  const { sources } = evidence;
  const text = readHead(sources.readLines(func.path), line);
  const variables = call ? findValues(call, line, listVariables(text)) : [];
  const { "…": _, ...values } = previewAll(variables, VALUES_CHARS[rank] ?? 0, new Set(text.match(/[\w$]+/g)));
  return {
    file: func.path,
    line,
    function: describeName(func),
    why: listReasons(suspect, evidence).slice(0, REASONS).join(" "),
    code: sources.show(func.path, line),
    values: variables.length > 0 ? values : undefined,
    call: call?.id,
  };
}

/** The variables of a line as they were when it first ran, and what it wrote. With none, the call's arguments. */
function findValues({ func, args, self, steps }: Call, line: number, names: string[]): Variable[] {
  const known = new Map<string, Snapshot>(args.map((value, index) => [func.params[index] ?? "", value]));
  const given = [...known].map(([name, value]) => ({ name, value }));
  for (const { name, value } of self?.members ?? []) known.set(`this.${name}`, value).set(`self.${name}`, value);
  const reached = steps.findIndex(({ site }) => decodeSiteLine(site) === line);
  const left = steps.findIndex(({ site }, index) => index > reached && decodeSiteLine(site) !== line);
  for (const { name, value } of steps.slice(0, left < 0 ? undefined : left)) if (name && value) known.set(name, value);
  const used = [...new Set(names)].flatMap((name) => {
    const value = known.get(name);
    return value && !value.text.startsWith("[function") ? { name, value } : [];
  });
  return used.length > 0 ? used : given;
}

/** Each is a fact of the run that a person can check, the most telling first. */
function listReasons(suspect: Ranked, evidence: Evidence): string[] {
  const { func, site, call, calls, sharedWords } = suspect;
  const { run, spectrum, checked, changes } = evidence;
  const [calling, total] = [spectrum.countPassing(func, CALLED), spectrum.passingCount];
  const reaching = spectrum.countPassing(func, site ?? CALLED);
  const [thrower] = run.stack;
  const isOnStack = run.stack.some((each) => each.func === func);
  const caught = isOnStack ? undefined : calls.find(startedThrow)?.threw;
  const made = checked?.made?.call.func === func ? checked.made : undefined;
  const value = checked?.isWrong
    ? `The wrong value ${describeValue(made?.name ?? func.name, checked.followed, 50)}`
    : "The value that the test checks";
  const [, caller] = listOwnCallers(call);
  const reasons = [
    thrower?.func === func && (thrower.threw ? "The error is thrown here." : "It was still running at the end."),
    ranChangedLine(suspect, evidence) &&
      (changes.isCommitted ? "The last commit changed it." : "It has uncommitted changes."),
    site !== undefined &&
      reaching === 0 &&
      calling > 0 &&
      `Only in the failure, ${describeSite(site)}. That never happens in its ${formatCount(calling, "passing test")}.`,
    made && `${value} first appears in it, at line ${made.line}.`,
    caught && `It throws ${describeValue("", caught, 70)}, which is caught.`,
    calling === 0 && total > 0 && "No passing test calls it.",
    isOnStack &&
      thrower?.func !== func &&
      (thrower?.threw ? "The error passes through it." : "It was waiting for a call at the end."),
    reaching > 0 && reaching * 3 <= total && `This line runs in only ${reaching} of ${total} passing tests.`,
    !made &&
      heldCheckedValue(suspect, evidence) &&
      `${checked?.isWrong ? "The wrong" : "The checked"} value passes through it.`,
    sharedWords.length > 0 && `It has words of the test's name: ${sharedWords.slice(0, 3).join(", ")}.`,
    call && !caller && isRelevant(call.statement) && run.unit.name !== undefined && "The test calls it directly.",
  ].filter((reason) => typeof reason === "string");
  if (reasons.length > 0) return reasons;
  return [
    `It ran before the failure${caller ? `, called by ${describeName(caller.func)}` : ""}. Nothing more points to it.`,
  ];
}

const MAX_CALLS = 14;
const CALL_CHARS = { important: 170, other: 110 };
/** How many calls are shown at each end of a long chain of callers. */
const END_CALLS = 2;

/** The calls that say most about a failure, in the order in which they ran, each under the one that led to it. */
function renderCallTree(evidence: Evidence, suspects: Ranked[], ranked: Ranked[]): string[] {
  const chosen = chooseCalls(evidence, suspects, ranked);
  const inOrder = evidence.run.calls.filter((call) => chosen.has(call));
  const testCode = evidence.run.statements.filter(isRelevant).map(({ text }) => text);
  const mentioned = new Set(testCode.join(" ").match(/[\w$]+/g));
  const renderChildren = (above: Call | undefined, depth: number): string[] =>
    inOrder.flatMap((call) => {
      const callers = listOwnCallers(call).slice(1);
      if (callers.find((each) => chosen.has(each)) !== above) return [];
      const isImportant = depth === 0 || suspects.some((suspect) => suspect.call === call);
      const text = describeCall(call.func, call, isImportant ? CALL_CHARS.important : CALL_CHARS.other, mentioned);
      const gap = callers[0] === above ? "" : "… ";
      return [
        `${"  ".repeat(depth)}${gap}#${call.id} ${text}${describeRemarks(call, inOrder)}`,
        ...renderChildren(call, depth + 1),
      ];
    });
  return renderChildren(undefined, 0);
}

function chooseCalls({ run, checked }: Evidence, suspects: Ranked[], ranked: Ranked[]): Set<Call> {
  const relevant = run.calls.filter(({ func, statement }) => !func.isTest && isRelevant(statement));
  if (relevant.length > 0 && relevant.length <= MAX_CALLS) return new Set(relevant);
  const chosen = new Set<Call>();
  const addWithCallers = (call: Call | undefined): void => {
    const callers = listOwnCallers(call);
    const added = new Set(
      [...callers.slice(0, END_CALLS), ...callers.slice(-END_CALLS)].filter((each) => !chosen.has(each)),
    );
    if (chosen.size + added.size <= MAX_CALLS) for (const each of added) chosen.add(each);
  };

  const suspected = suspects.flatMap(({ call }, rank) =>
    call && (rank === 0 || isRelevant(call.statement)) ? call : [],
  );
  const outermost = relevant.filter((call) => listOwnCallers(call).length === 1).reverse();
  const wanted = [run.stack[0], ...suspected.slice(0, 3), checked?.made?.call, ...outermost.slice(0, 3), ...suspected];
  for (const call of wanted) addWithCallers(call);

  // What room is left goes to one call each of the next most suspect functions.
  for (const { func, share, call } of ranked.filter(({ call }) => call && isRelevant(call.statement))) {
    const [, caller] = listOwnCallers(call);
    const isNew = share > LEAST_SHARE && ![...chosen].some((each) => each.func === func);
    if (call && isNew && chosen.size < MAX_CALLS && (!caller || chosen.has(caller))) chosen.add(call);
  }
  return chosen;
}

function describeRemarks(call: Call, shown: Call[]): string {
  const alike = shown.filter(({ func, statement }) => func === call.func && statement === call.statement);
  const count = call.statement.coverage.get(call.func)?.count ?? 1;
  const remarks = [
    count > alike.length && alike.at(-1) === call && `one of ${count} calls`,
    call.isCallback && "called back",
    call.isElsewhere && !call.parent && "in another thread or process",
  ].filter(Boolean);
  return remarks.length > 0 ? `  [${remarks.join("; ")}]` : "";
}

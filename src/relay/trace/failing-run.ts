import { Failure } from "../../core/failure.ts";
import type { CallRecord, SegmentRecord, Snapshot, Thrown, UnitRecord } from "./format.ts";
import { BOUNDS } from "./plan.ts";
import type { Func, Recording } from "./record.ts";
import { decodeSiteLine, encodeSite } from "./site.ts";
import { isAssertion, listChanged, listVariables, readStatement } from "./statements.ts";

/** A file's lines as they were when the run was recorded. Undefined for one that may not be read. */
export type ReadLines = (path: string) => string[] | undefined;

export interface Call extends Omit<CallRecord, "fn" | "parent"> {
  /** Unique in a trace. */
  id: number;
  func: Func;
  parent: Call | undefined;
  children: Call[];
  statement: Statement;
  /** It ran in another thread or process than the test. */
  isElsewhere: boolean;
}

/**
 * How a statement of a test relates to its failure. `failing` is the one that failed, and `leading` those since the
 * last assertion that passed. An earlier statement is `setup` if the failure uses its variables, `checked` if it is an
 * assertion that passed, and otherwise `earlier`.
 */
export type Role = "failing" | "leading" | "setup" | "earlier" | "checked";

export interface Statement {
  at: number;
  path: string | undefined;
  line: number;
  text: string;
  role: Role;
  /** It ran outside any test, and so for the passing ones too. */
  isShared?: boolean;
  coverage: Map<Func, { count: number; sites: number[] }>;
}

/** One failed test, script or request, up to its failure. */
export interface FailingRun {
  unit: UnitRecord;
  error: Thrown | undefined;
  statements: Statement[];
  /** In the order in which they began. */
  calls: Call[];
  /** The statement of test code that failed, if one did. */
  failed: Statement | undefined;
  /** The project's calls that the failure passed through, or that were running at the end, innermost first. */
  stack: Call[];
}

export interface RunContext {
  recording: Recording;
  readLines: ReadLines;
  nextId(): number;
  /** Only what ran from this time on counts, as for a request to a server. */
  since?: number | undefined;
  /** Where the stack trace of the error starts, if that is in one of the project's functions. */
  findThrower(): { func: Func; line: number } | undefined;
}

export function buildFailingRun(unit: UnitRecord, context: RunContext): FailingRun {
  const { recording, since } = context;
  const endsAt = unit.error?.at ?? Number.POSITIVE_INFINITY;
  const toStatement = (segment: SegmentRecord): Statement => readSegment(segment, context);
  const own = unit.segments.filter(({ at }) => at <= endsAt).map(toStatement);
  const suite = recording.units.find((other) => other !== unit && other.process === unit.process && !other.name);
  const startsAt = own[0]?.at ?? 0;
  const shared = suite?.segments.filter(({ at }) => at < startsAt) ?? [];
  const setUp = shared.map((each) => ({ ...toStatement(each), isShared: true }));
  const statements = [...setUp, ...own];

  const earlier = suite?.calls.filter(({ at }) => at < startsAt) ?? [];
  const calls = linkCalls([...earlier, ...unit.calls.filter(({ at }) => at <= endsAt)], statements, context);
  const ownCalls = calls.filter(({ at }) => at >= startsAt);
  const ending = findEnding(ownCalls, unit.error, endsAt);
  // A helper in another file is shared by many tests, so its line says less than the one that called it.
  const testPath = ending.findLast(({ func }) => func.isTest)?.func.path;
  const failedAt = ending
    .find(({ func }) => func.isTest && func.path === testPath)
    ?.steps.findLast(({ at, name }) => at <= endsAt && !name)?.at;
  const failed = own.findLast(({ at, path }) => path && at <= (failedAt ?? endsAt));
  assignRoles(own, setUp, failed);

  const add = (some: Call[]): void => {
    if (some.length > 0) statements.push(gatherCalls(some));
  };
  if (since !== undefined) {
    for (const statement of statements) statement.role = "earlier";
    add(calls.filter(({ clock }) => clock >= since));
  }
  for (const other of recording.units.filter(({ process, hasTests }) => process !== unit.process && !hasTests)) {
    const during = other.calls.filter(({ clock }) => clock >= (since ?? unit.startedAt) && clock <= unit.endedAt);
    const linked = linkCalls(during, own.slice(-1), context).map((call) => Object.assign(call, { isElsewhere: true }));
    calls.push(...linked);
    add(linked);
  }
  // Calls that were still running explain a hang. After an error they do not count, unless the error passed through
  // them.
  const stack = ending.filter(
    ({ func, statement, threw }) => !func.isTest && statement.role !== "earlier" && (threw || !unit.error),
  );
  const thrower = unit.error && !stack[0]?.threw ? context.findThrower() : undefined;
  const last = own.at(-1);
  if (thrower && last) {
    const call = inferCall(thrower, unit.error, last, context.nextId(), ending[0]);
    calls.push(call);
    stack.unshift(call);
  }
  return { unit, error: unit.error, statements, calls, failed: since === undefined ? failed : undefined, stack };
}

/** Whether a statement is relevant to the failure. */
export function isRelevant({ role }: Statement): boolean {
  return role === "failing" || role === "leading" || role === "setup";
}

function readSegment({ at, file, line, coverage }: SegmentRecord, { recording, readLines }: RunContext): Statement {
  const path = file === undefined ? undefined : recording.functions.get(file)?.path;
  const entries = Object.entries(coverage).flatMap(([key, [count = 0, ...sites]]) => {
    const func = recording.functions.get(key);
    return func ? [[func, { count, sites }] as const] : [];
  });
  const text = path ? readStatement(readLines(path), line) : "";
  return { at, path, line, text, role: "earlier", coverage: new Map(entries) };
}

function linkCalls(records: CallRecord[], statements: Statement[], { recording, nextId }: RunContext): Call[] {
  const byTime = new Map<number, Call>();
  const depths = new Map<number, number>();
  let index = 0;
  for (const { fn, parent: parentAt, ...record } of records.toSorted((a, b) => a.at - b.at)) {
    while ((statements[index + 1]?.at ?? Number.POSITIVE_INFINITY) < record.at) index++;
    const [func, statement] = [recording.functions.get(fn), statements[index]];
    if (!func || !statement) continue;
    const depth = parentAt === undefined ? 0 : ((depths.get(parentAt) ?? 0) + 1) % BOUNDS.depth;
    const parent = parentAt === undefined || depth === 0 ? undefined : byTime.get(parentAt);
    depths.set(record.at, depth);
    const call: Call = { ...record, id: nextId(), func, parent, children: [], statement, isElsewhere: false };
    parent?.children.push(call);
    byTime.set(record.at, call);
  }
  return [...byTime.values()];
}

/** The calls that threw the error which ended the run or, with none, those that had not ended. Innermost first. */
function findEnding(calls: Call[], error: Thrown | undefined, endsAt: number): Call[] {
  const thrown = calls.filter(({ threw, end }) => threw && end !== undefined && end <= endsAt + 1);
  const last = thrown.reduce<Call | undefined>((a, b) => (a && (a.end ?? 0) > (b.end ?? 0) ? a : b), undefined);
  const opening = error?.message.split("\n", 1)[0]?.slice(0, 20) ?? "";
  const isTheError =
    last &&
    (!error ||
      (last.end ?? 0) >= endsAt - 1 ||
      (opening && JSON.stringify(last.threw).includes(JSON.stringify(opening).slice(1, -1))));
  if (!last || !isTheError) {
    const innermost = calls.findLast(({ end }) => end === undefined || end > endsAt);
    return listCallers(innermost).filter(({ end }) => end === undefined || end > endsAt);
  }
  const chain = [last];
  for (let call: Call | undefined = last; call; ) {
    const [{ children, steps }, threw]: [Call, Snapshot | undefined] = [call, call.threw];
    const throwers = children.filter((child) => child.threw && !child.isCallback);
    // The first child that threw this same error, since a handler may rethrow it. Otherwise, one that nothing caught.
    const same: Call | undefined = throwers.find(
      (child) => child.threw?.text === threw?.text && (child.threw?.id ?? 0) === (threw?.id ?? 0),
    );
    call = same ?? throwers.find(({ at }) => at > (steps.at(-1)?.at ?? 0));
    if (call) chain.unshift(call);
  }
  return chain;
}

/** A call and those that led to it, innermost first. */
export function listCallers(call: Call | undefined): Call[] {
  const callers: Call[] = [];
  for (let each = call; each; each = each.parent) callers.push(each);
  return callers;
}

/** Like `listCallers`, without the calls of test code. */
export function listOwnCallers(call: Call | undefined): Call[] {
  return listCallers(call).filter(({ func }) => !func.isTest);
}

/** Goes back from the failure, and follows the variables that it uses to the statements that set them. */
function assignRoles(own: Statement[], setUp: Statement[], failed: Statement | undefined): void {
  const used = new Set<string>();
  let [hasRunCode, hasPassedCheck] = [false, false];
  for (const statement of [...setUp, ...own].reverse()) {
    const isCheck = isAssertion(statement.text);
    const isFailing = statement.at >= (failed?.at ?? own[0]?.at ?? 0);
    hasPassedCheck ||= (isCheck && hasRunCode && !isFailing) || statement.at < (own[0]?.at ?? 0);
    const isUsed = !isCheck && listChanged(statement.text).some((name) => used.has(name));
    if (isFailing) statement.role = "failing";
    else if (!hasPassedCheck) statement.role = "leading";
    else statement.role = isUsed ? "setup" : isCheck ? "checked" : "earlier";
    if (isRelevant(statement)) for (const name of listVariables(statement.text)) used.add(name);
    hasRunCode ||= statement.coverage.size > 0;
  }
}

/** For a function that threw with nothing recorded of it, as when one of its parameters cannot be taken apart. */
function inferCall(
  { func, line }: { func: Func; line: number },
  error: Thrown | undefined,
  statement: Statement,
  id: number,
  parent: Call | undefined,
): Call {
  const [at, site] = [error?.at ?? statement.at, encodeSite(line, 0, "statement")];
  const { count = 1, sites = [] } = statement.coverage.get(func) ?? {};
  statement.coverage.set(func, { count, sites: [...new Set([...sites, site])] });
  const threw: Snapshot = { kind: "plain", text: `${error?.type}: ${error?.message}` };
  const args: Snapshot[] = func.params.length > 0 ? [{ kind: "plain", text: "…" }] : [];
  const record = { at, end: at, clock: 0, args, threw, steps: [{ at, site }] };
  return { id, func, parent, children: [], statement, isElsewhere: false, ...record };
}

/** Makes one statement of calls that no statement of a test started. */
function gatherCalls(calls: Call[]): Statement {
  const statement: Statement = { at: 0, path: undefined, line: 0, text: "", role: "failing", coverage: new Map() };
  for (const call of calls) {
    call.statement = statement;
    if (call.func.isTest) continue;
    const { count = 0, sites = [] } = statement.coverage.get(call.func) ?? {};
    statement.coverage.set(call.func, {
      count: count + 1,
      sites: [...new Set([...sites, ...call.steps.map(({ site }) => site)])],
    });
  }
  return statement;
}

/** The line that a call was on at a moment, by default its last. */
export function findLine({ steps, func }: Call, at: number = Number.POSITIVE_INFINITY): number {
  const step = steps.findLast((each) => each.at <= at);
  return step ? decodeSiteLine(step.site) : func.line;
}

export function findCall(id: number, runs: FailingRun[]): { call: Call; run: FailingRun } {
  for (const run of runs) {
    const call = run.calls.find((each) => each.id === id);
    if (call) return { call, run };
  }
  throw new Failure("not_found", `This trace has no call ${id}. Calls are numbered with # in its answers.`);
}

import { type Call, type FailingRun, findLine, isRelevant, type ReadLines } from "./failing-run.ts";
import type { Snapshot } from "./format.ts";
import { decodeSiteLine } from "./site.ts";
import { listVariables, readHead } from "./statements.ts";

const MAX_USES = 40;
/** These values are so common that finding an equal one elsewhere is no evidence of its origin. */
const COMMON = /^(?:undefined|null|None|true|false|True|False|-?\d|)$/;

/** A place where a value was seen. `holder` is the value, or an object that had it as a member. */
export interface ValueUse {
  kind: "returned" | "written" | "passed";
  call: Call;
  at: number;
  line: number;
  /** The variable or the parameter. */
  name?: string | undefined;
  holder: Snapshot;
}

function isSame(a: Snapshot, b: Snapshot): boolean {
  if (a.id !== undefined && b.id !== undefined) return a.id === b.id;
  if (a.kind !== b.kind || a.text !== b.text) return false;
  if (!a.members || !b.members) return a.kind === "string" || a.kind === "plain";
  const { members } = b;
  const isEqual = ({ name, value }: (typeof members)[number], at: number): boolean =>
    members[at]?.name === name && members[at].value.text === value.text;
  return a.members.length === members.length && a.members.every(isEqual);
}

function containsValue(holder: Snapshot | undefined, followed: Snapshot): holder is Snapshot {
  if (!holder) return false;
  return isSame(holder, followed) || (holder.members?.some(({ value }) => containsValue(value, followed)) ?? false);
}

/** Every place where a call had a value, earliest first. */
function listValueUses(call: Call): ValueUse[] {
  const { func, args, steps, result, end = 0, at } = call;
  return [
    ...args.map(
      (holder, index): ValueUse => ({ kind: "passed", call, at, line: func.line, name: func.params[index], holder }),
    ),
    ...steps.flatMap(({ at, site, name, value }): ValueUse[] =>
      value ? [{ kind: "written", call, at, line: decodeSiteLine(site), name, holder: value }] : [],
    ),
    ...(result ? [{ kind: "returned", call, at: end, line: findLine(call), holder: result } satisfies ValueUse] : []),
  ];
}

/** Follows a value back from one place: through the variables that held it, into the calls that returned it, and out to callers. */
export function followOrigin(run: FailingRun, start: ValueUse, followed: Snapshot, readLines: ReadLines): ValueUse[] {
  const uses: ValueUse[] = [];
  for (let use: ValueUse | undefined = start; use && uses.length < MAX_USES; ) {
    uses.push(use);
    use = findEarlier(use, followed, readLines) ?? findMemberWrite(run, use, followed, readLines);
  }
  return uses;
}

function findEarlier(use: ValueUse, followed: Snapshot, readLines: ReadLines): ValueUse | undefined {
  const call = use.kind === "passed" ? use.call.parent : use.call;
  if (!call) return undefined;
  const line = use.kind === "passed" ? (use.call.from ?? 0) : use.line;
  const named = new Set(listVariables(readHead(readLines(call.func.path), line)));
  const results = call.children.flatMap((child) => listValueUses(child).filter(({ kind }) => kind === "returned"));
  const earlier = [...listValueUses(call), ...results]
    .filter(({ at, holder }) => at < use.at && containsValue(holder, followed))
    .sort((a, b) => b.at - a.at);
  const isNamed = ({ name = "" }: ValueUse): boolean => listVariables(name).some((each) => named.has(each));
  const linked = earlier.find((each) => (each.call === call ? isNamed(each) : each.call.from === line));
  return linked ?? (isDistinct(followed) ? earlier[0] : undefined);
}

/** For a value that is read from an object which another call changed. A common value must be under the same name. */
function findMemberWrite(
  run: FailingRun,
  use: ValueUse,
  followed: Snapshot,
  readLines: ReadLines,
): ValueUse | undefined {
  if (use.kind === "passed" && use.call.parent?.func.isTest !== false) return undefined;
  const text = use.kind === "passed" ? "" : readHead(readLines(use.call.func.path), use.line);
  const members = new Set(text.replace(/^[^=]*=(?!=)/, "").match(/[\w$]+/g));
  const isWrite = ({ kind, at, name = "", holder, call }: ValueUse): boolean =>
    kind === "written" &&
    at < use.at &&
    /[.[]/.test(name) &&
    ((isDistinct(followed) && isRelevant(call.statement)) || members.has(/[.#]([\w$]+)$/.exec(name)?.[1] ?? "")) &&
    containsValue(holder, followed);
  const calls = run.calls.filter(({ isElsewhere }) => isElsewhere === use.call.isElsewhere);
  return findLatest(calls, isWrite);
}

function isDistinct({ text, members }: Snapshot): boolean {
  return members ? members.length > 0 : !COMMON.test(text);
}

export function findLatest(calls: Call[], isWanted: (use: ValueUse) => boolean): ValueUse | undefined {
  let latest: ValueUse | undefined;
  for (const call of calls) {
    for (const use of listValueUses(call)) if (use.at > (latest?.at ?? -1) && isWanted(use)) latest = use;
  }
  return latest;
}

const NO_THROW = /did not (?:throw|raise)|not raised|to throw|should throw|missing expected (?:exception|rejection)/i;
const COMPARISON = /__(?:eq|ne|contains|len|bool|repr|str)__$/;
const NO_RESULT = /^(?:undefined|None|Promise)$/;

/** A value that an assertion checked, and where it came from. */
export interface CheckedValue {
  followed: Snapshot;
  /** It is known to be the part that was not as expected. */
  isWrong: boolean;
  uses: ValueUse[];
  /** Where it first appears, unless the test passed it in. */
  made: ValueUse | undefined;
}

export function followCheckedValue(run: FailingRun, readLines: ReadLines): CheckedValue | undefined {
  if (run.stack.some(({ threw }) => threw) || NO_THROW.test(run.error?.message ?? "")) return undefined;
  const relevant = run.calls.filter(({ statement, func }) => isRelevant(statement) && !func.isTest);
  const outermost = relevant.filter(({ parent }) => !parent || parent.func.isTest);
  const follow = (start: ValueUse, followed: Snapshot, isWrong: boolean): CheckedValue => {
    const uses = followOrigin(run, start, followed, readLines);
    const first = uses.at(-1);
    return { followed, isWrong, uses, made: first?.kind === "passed" || first?.call.func.isTest ? undefined : first };
  };

  const wrong = run.error?.actual && findDifference(run.error.actual, run.error.expected);
  const hasWrong = ({ kind, holder }: ValueUse): boolean =>
    wrong !== undefined && kind !== "passed" && containsValue(holder, wrong);
  const start = wrong && findLatest(isDistinct(wrong) ? relevant : outermost, hasWrong);
  if (start) return follow(start, wrong, true);
  const results = outermost.filter(({ func }) => !COMPARISON.test(func.name));
  const last = findLatest(results, ({ kind, holder }) => kind === "returned" && !NO_RESULT.test(holder.text));
  return last && follow(last, last.holder, false);
}

/** The innermost part of `actual` that is not as expected. */
function findDifference(actual: Snapshot, expected: Snapshot | undefined): Snapshot {
  for (const { name, value } of expected?.members ? (actual.members ?? []) : []) {
    const other = expected?.members?.find((member) => member.name === name)?.value;
    if (JSON.stringify(other) !== JSON.stringify(value)) return findDifference(value, other);
  }
  return actual;
}

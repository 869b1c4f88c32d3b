import { type Call, type FailingRun, findLine, isRelevant, type ReadLines } from "./failing-run.ts";
import type { Snapshot } from "./format.ts";
import { siteLine } from "./site.ts";
import { listVariables, readHead } from "./statements.ts";

const MAX_HOPS = 40;
/** So many things have these values that an equal one elsewhere says nothing. */
const COMMON = /^(?:undefined|null|None|true|false|True|False|-?\d|)$/;

/** A place where a value was seen. `holder` is the value, or an object that had it as a member. */
export interface Hop {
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

export function holds(holder: Snapshot | undefined, target: Snapshot): holder is Snapshot {
  if (!holder) return false;
  return isSame(holder, target) || (holder.members?.some(({ value }) => holds(value, target)) ?? false);
}

/** Every place where a call had a value, earliest first. */
export function listSightings(call: Call): Hop[] {
  const { func, args, steps, result, end = 0, at } = call;
  return [
    ...args.map(
      (holder, index): Hop => ({ kind: "passed", call, at, line: func.line, name: func.params[index], holder }),
    ),
    ...steps.flatMap(({ at, site, name, value }): Hop[] =>
      value ? [{ kind: "written", call, at, line: siteLine(site), name, holder: value }] : [],
    ),
    ...(result ? [{ kind: "returned", call, at: end, line: findLine(call), holder: result } satisfies Hop] : []),
  ];
}

/** Follows a value back from one place: through the variables that held it, into the calls that returned it, and out to callers. */
export function followOrigin(run: FailingRun, start: Hop, target: Snapshot, readLines: ReadLines): Hop[] {
  const hops: Hop[] = [];
  for (let hop: Hop | undefined = start; hop && hops.length < MAX_HOPS; ) {
    hops.push(hop);
    hop = findEarlier(hop, target, readLines) ?? findMemberWrite(run, hop, target, readLines);
  }
  return hops;
}

function findEarlier(hop: Hop, target: Snapshot, readLines: ReadLines): Hop | undefined {
  const call = hop.kind === "passed" ? hop.call.parent : hop.call;
  if (!call) return undefined;
  const line = hop.kind === "passed" ? (hop.call.from ?? 0) : hop.line;
  const named = new Set(listVariables(readHead(readLines(call.func.path), line)));
  const results = call.children.flatMap((child) => listSightings(child).filter(({ kind }) => kind === "returned"));
  const earlier = [...listSightings(call), ...results]
    .filter(({ at, holder }) => at < hop.at && holds(holder, target))
    .sort((a, b) => b.at - a.at);
  const isNamed = ({ name = "" }: Hop): boolean => listVariables(name).some((each) => named.has(each));
  const linked = earlier.find((each) => (each.call === call ? isNamed(each) : each.call.from === line));
  return linked ?? (isDistinct(target) ? earlier[0] : undefined);
}

/** For a value that is read from an object which another call changed. A common value must be under the same name. */
function findMemberWrite(run: FailingRun, hop: Hop, target: Snapshot, readLines: ReadLines): Hop | undefined {
  if (hop.kind === "passed" && hop.call.parent?.func.isTest !== false) return undefined;
  const text = hop.kind === "passed" ? "" : readHead(readLines(hop.call.func.path), hop.line);
  const members = new Set(text.replace(/^[^=]*=(?!=)/, "").match(/[\w$]+/g));
  const isWrite = ({ kind, at, name = "", holder, call }: Hop): boolean =>
    kind === "written" &&
    at < hop.at &&
    /[.[]/.test(name) &&
    ((isDistinct(target) && isRelevant(call.statement)) || members.has(/[.#]([\w$]+)$/.exec(name)?.[1] ?? "")) &&
    holds(holder, target);
  const calls = run.calls.filter(({ isElsewhere }) => isElsewhere === hop.call.isElsewhere);
  return findLatest(calls, isWrite);
}

export function isDistinct({ text, members }: Snapshot): boolean {
  return members ? members.length > 0 : !COMMON.test(text);
}

export function findLatest(calls: Call[], isWanted: (hop: Hop) => boolean): Hop | undefined {
  let latest: Hop | undefined;
  for (const call of calls) {
    for (const hop of listSightings(call)) if (hop.at > (latest?.at ?? -1) && isWanted(hop)) latest = hop;
  }
  return latest;
}

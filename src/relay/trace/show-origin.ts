import { quote } from "../../core/debug/quote.ts";
import { Failure } from "../../core/failure.ts";
import type { TraceReport } from "../../core/protocol/trace.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import { describeName, describeValue } from "./describe.ts";
import { type Call, type FailingRun, findCall, isRelevant } from "./failing-run.ts";
import type { Snapshot } from "./format.ts";
import { findLatest, followCheckedValue, followOrigin, type ValueUse } from "./origin.ts";
import type { Evidence } from "./ranking.ts";
import type { RecordedSources } from "./sources.ts";

const VALUE_CHARS = 120;
const SHOWN_USES = 20;
const HOW =
  "Name a variable such as `total` or `order.total`, one of a call such as `12.total` or `12.result`, a value such as `NaN`, or `actual`.";

interface Start {
  use: ValueUse;
  followed: Snapshot;
}

export function showOrigin(asked: string, evidence: Evidence): TraceReport {
  const { runs, sources } = evidence;
  const [, id, path = asked.trim()] = /^#?(\d+)[.: ]([\p{ID_Start}$_].*)$/u.exec(asked.trim()) ?? [];
  const within = id === undefined ? undefined : findCall(Number(id), runs);
  const run = within?.run ?? runs[0];
  const start = run && findStart(path, within?.call, run, sources);
  if (!run || !start)
    throw new Failure("not_found", `The trace has no ${quote(asked, 100)} before the failure. ${HOW}`);
  const uses = followOrigin(run, start.use, start.followed, sources.readLines);
  const lines = uses.map((use) => describeUse(use, sources));
  const half = SHOWN_USES / 2;
  const shown = lines.length > SHOWN_USES ? [...lines.slice(0, half), "…", ...lines.slice(-half)] : lines;
  const last = uses.at(-1) ?? start.use;
  const { parent, from } = last.call;
  const source =
    parent && from
      ? `${parent.func.path}:${from}: ${sources.show(parent.func.path, from) ?? ""}`
      : "code that was not recorded";
  const ending =
    last.kind === "passed"
      ? `It came from ${source}`
      : `It was made at ${last.call.func.path}:${last.line}, or by a library that this line calls.`;
  return { origin: [...shown, ending] };
}

function findStart(path: string, call: Call | undefined, run: FailingRun, sources: RecordedSources): Start | undefined {
  const relevant = run.calls.filter(({ statement, func }) => isRelevant(statement) || func.isTest);
  for (const calls of call ? [[call]] : [relevant, run.calls]) {
    const found =
      findBy(calls, (use) => readPath(use, path, call !== undefined)) ??
      findBy(calls, ({ holder }) => findText(holder, path));
    if (found) return found;
  }
  const checked = /^(?:actual|result)$/.test(path) ? followCheckedValue(run, sources.readLines) : undefined;
  if (checked?.uses[0]) return { use: checked.uses[0], followed: checked.followed };
  const member = call?.self?.members?.find(({ name }) => `this.${name}` === path || `self.${name}` === path);
  if (!call || !member) return undefined;
  const holder = member.value;
  return { use: { kind: "written", call, at: call.at, line: call.func.line, name: path, holder }, followed: holder };
}

function findBy(calls: Call[], read: (use: ValueUse) => Snapshot | undefined): Start | undefined {
  const use = findLatest(calls, (each) => read(each) !== undefined);
  const followed = use && read(use);
  return use && followed && { use, followed };
}

/** The value at a path such as `order.items[0]`, if this use is of that variable or that member. */
function readPath({ kind, name, holder, call }: ValueUse, path: string, isInCall: boolean): Snapshot | undefined {
  const split = (text: string): string[] => text.split(/[.[\]'"]+/).filter(Boolean);
  const own = split(kind === "returned" ? (isInCall ? "result" : call.func.name) : (name ?? ""));
  const parts = split(path);
  if (parts.length === 1 && own.at(-1) === parts[0]) return holder;
  if (own.length === 0 || own.some((part, at) => part !== parts[at])) return undefined;
  const descend = (value: Snapshot | undefined, part: string): Snapshot | undefined =>
    value?.members?.find((member) => member.name === part)?.value;
  return parts.slice(own.length).reduce(descend, holder);
}

function findText(value: Snapshot, asked: string): Snapshot | undefined {
  const unquoted = /^(["'`])(.*)\1$/s.exec(asked)?.[2];
  const isIt = !value.members && value.text === (value.kind === "string" ? (unquoted ?? asked) : asked);
  // Finding a value that is redacted would confirm a guess at it.
  if (!value.members)
    return isIt && !describeValue("", value, 2 * asked.length + 40).includes(REDACTED) ? value : undefined;
  return value.members.map((member) => findText(member.value, asked)).find(Boolean);
}

function describeUse({ kind, call, line, name = "", holder }: ValueUse, sources: RecordedSources): string {
  const value = describeValue(name || call.func.name, holder, VALUE_CHARS);
  const what = {
    returned: `returns ${value}`,
    written: `sets ${quote(name, 60)} = ${value}`,
    passed: `is given ${quote(name, 60)} = ${value}`,
  }[kind];
  const code = kind === "passed" ? undefined : sources.show(call.func.path, line);
  return `#${call.id} ${describeName(call.func)} ${what}  [${call.func.path}:${line}${code ? `: ${code}` : ""}]`;
}

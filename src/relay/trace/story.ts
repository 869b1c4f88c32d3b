import type { Checked } from "./checked-value.ts";
import { describeCall } from "./describe.ts";
import { type Call, type FailingRun, isRelevant, listCallers } from "./failing-run.ts";
import type { Ranked } from "./suspects.ts";

const MAX_CALLS = 14;
const CHARS = { suspect: 170, other: 110 };
/** Of a long way down to a call, how many of its callers are shown at each end. */
const CALLERS = { outer: 2, inner: 1 };

/** The calls that say most about a failure, in the order in which they ran, each under the one that led to it. */
export function tellStory(
  run: FailingRun,
  suspects: Ranked[],
  ranked: Ranked[],
  checked: Checked | undefined,
  mentioned: ReadonlySet<string>,
): string[] {
  const own = run.calls.filter(({ func }) => !func.isTest);
  const relevant = own.filter(({ statement }) => isRelevant(statement));
  const shares = new Map(ranked.map(({ func, share }) => [func, share]));
  const chosen = new Set<Call>();
  const choose = (call: Call | undefined): void => {
    if (call && !isRelevant(call.statement) && call !== suspects[0]?.call) return;
    const callers = listOwnCallers(call);
    const ends = [...callers.slice(0, 1 + CALLERS.inner), ...callers.slice(-CALLERS.outer)].filter(
      (each) => !chosen.has(each),
    );
    for (const each of chosen.size + new Set(ends).size <= MAX_CALLS ? ends : []) chosen.add(each);
  };
  const isNew = (call: Call): boolean => ![...chosen].some((each) => each.func === call.func);

  choose(run.stack[0]);
  for (const { call } of suspects.slice(0, 3)) choose(call);
  choose(checked?.hops.findLast(({ call, kind }) => kind !== "passed" && !call.func.isTest)?.call);
  const outermost = relevant.filter((call) => listOwnCallers(call).length === 1 && call.statement.role !== "setup");
  for (const call of outermost.slice(-3).reverse()) choose(call);
  for (const { call } of suspects.slice(3))
    if (call && isRelevant(call.statement) && chosen.size < MAX_CALLS) chosen.add(call);
  const byShare = relevant.toSorted((a, b) => (shares.get(b.func) ?? 0) - (shares.get(a.func) ?? 0) || b.at - a.at);
  for (const call of byShare) {
    const [, caller] = listOwnCallers(call);
    // A few calls are worth telling whole, where a long run is not.
    const isWorthIt = relevant.length <= MAX_CALLS || (isNew(call) && (shares.get(call.func) ?? 0) > 0.002);
    if (chosen.size < MAX_CALLS && isWorthIt && (!caller || chosen.has(caller))) chosen.add(call);
  }

  const suspected = new Set(suspects.map(({ call }) => call));
  const tell = (above: Call | undefined, depth: number): string[] =>
    own
      .filter(
        (call) => chosen.has(call) && listOwnCallers(call).find((each) => each !== call && chosen.has(each)) === above,
      )
      .flatMap((call) => {
        const text = describeCall(
          call.func,
          call,
          suspected.has(call) || depth === 0 ? CHARS.suspect : CHARS.other,
          mentioned,
        );
        const isDirect = listOwnCallers(call)[1] === above;
        return [
          `${"  ".repeat(depth)}${isDirect ? "" : "… "}#${call.id} ${text}${describeManner(call, own, chosen)}`,
          ...tell(call, depth + 1),
        ];
      });
  return tell(undefined, 0);
}

export function listOwnCallers(call: Call | undefined): Call[] {
  return listCallers(call).filter(({ func }) => !func.isTest);
}

function describeManner(call: Call, all: Call[], chosen: Set<Call>): string {
  const alike = all.filter(({ func, statement }) => func === call.func && statement === call.statement);
  const count = call.statement.coverage.get(call.func)?.count ?? 1;
  const isFolded =
    count > alike.filter((each) => chosen.has(each)).length && alike.findLast((each) => chosen.has(each)) === call;
  const remarks = [
    isFolded && `one of ${count} calls`,
    call.isCallback && "called back",
    call.isElsewhere && !call.parent && "in another thread or process",
  ];
  const said = remarks.filter(Boolean).join("; ");
  return said && `  [${said}]`;
}

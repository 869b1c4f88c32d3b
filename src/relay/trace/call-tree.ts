import type { Evidence } from "./candidates.ts";
import { describeCall } from "./describe.ts";
import { type Call, isRelevant, listOwnCallers } from "./failing-run.ts";
import type { Ranked } from "./ranking.ts";
import { LEAST_SHARE } from "./suspects.ts";

const MAX_CALLS = 14;
const CHARS = { important: 170, other: 110 };
/** How many calls are shown at each end of a long chain of callers. */
const END_CALLS = 2;

/** The calls that say most about a failure, in the order in which they ran, each under the one that led to it. */
export function renderCallTree(evidence: Evidence, suspects: Ranked[], ranked: Ranked[]): string[] {
  const chosen = chooseCalls(evidence, suspects, ranked);
  const inOrder = evidence.run.calls.filter((call) => chosen.has(call));
  const testCode = evidence.run.statements.filter(isRelevant).map(({ text }) => text);
  const mentioned = new Set(testCode.join(" ").match(/[\w$]+/g));
  const renderChildren = (above: Call | undefined, depth: number): string[] =>
    inOrder.flatMap((call) => {
      const callers = listOwnCallers(call).slice(1);
      if (callers.find((each) => chosen.has(each)) !== above) return [];
      const isImportant = depth === 0 || suspects.some((suspect) => suspect.call === call);
      const text = describeCall(call.func, call, isImportant ? CHARS.important : CHARS.other, mentioned);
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

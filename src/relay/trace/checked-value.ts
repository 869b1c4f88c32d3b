import { type FailingRun, isRelevant, type ReadLines } from "./failing-run.ts";
import type { Snapshot } from "./format.ts";
import { containsValue, findLatest, followOrigin, isDistinct, type ValueUse } from "./origin.ts";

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

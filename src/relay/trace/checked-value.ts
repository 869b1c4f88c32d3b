import { type Call, type FailingRun, isRelevant, type ReadLines } from "./failing-run.ts";
import type { Snapshot } from "./format.ts";
import { findLatest, followOrigin, type Hop, holds, isDistinct, listSightings } from "./origin.ts";

const NO_THROW = /did not (?:throw|raise)|not raised|to throw|should throw|missing expected (?:exception|rejection)/i;
const COMPARISON = /__(?:eq|ne|contains|len|bool|repr|str)__$/;
const NO_RESULT = /^(?:undefined|None|Promise)$/;

/** A value that an assertion checked, and where it came from. */
export interface Checked {
  target: Snapshot;
  /** It is known to be the part that was not as expected. */
  isWrong: boolean;
  hops: Hop[];
  /** Of a wrong string: the part that differs, and the first place in the project's code to have it. */
  fragment?: { text: string; hop: Hop } | undefined;
  /** The calls that were given the part of the expected string that is missing, and returned text without it. */
  losers?: Call[];
}

export function followCheckedValue(run: FailingRun, readLines: ReadLines): Checked | undefined {
  if (run.stack.some(({ threw }) => threw) || NO_THROW.test(run.error?.message ?? "")) return undefined;
  const relevant = run.calls.filter(({ statement, func }) => isRelevant(statement) && !func.isTest);
  const outermost = relevant.filter(({ parent }) => !parent || parent.func.isTest);
  const { actual, expected } = run.error ?? {};
  const [wrong, right] = actual ? findDifference(actual, expected) : [];
  const fragments = wrong && right && compareTexts(wrong, right, relevant);
  const start =
    wrong &&
    findLatest(
      isDistinct(wrong) ? relevant : outermost,
      ({ kind, holder }) => kind !== "passed" && holds(holder, wrong),
    );
  if (start) return { target: wrong, isWrong: true, hops: followOrigin(run, start, wrong, readLines), ...fragments };

  const results = outermost.filter(({ func }) => !COMPARISON.test(func.name));
  const last = findLatest(results, ({ kind, holder }) => kind === "returned" && !NO_RESULT.test(holder.text));
  if (last)
    return { target: last.holder, isWrong: false, hops: followOrigin(run, last, last.holder, readLines), ...fragments };
  return wrong && fragments && { target: wrong, isWrong: true, hops: [], ...fragments };
}

/** The innermost part of `actual` that is not as expected, and what was expected there. */
function findDifference(actual: Snapshot, expected: Snapshot | undefined): [Snapshot, Snapshot | undefined] {
  for (const { name, value } of expected?.members ? (actual.members ?? []) : []) {
    const other = expected?.members?.find((member) => member.name === name)?.value;
    if (JSON.stringify(other) !== JSON.stringify(value)) return findDifference(value, other);
  }
  return [actual, expected];
}

/** A long string is built from pieces, so the whole of it first appears far from the piece that is wrong. */
function compareTexts(
  wrong: Snapshot,
  right: Snapshot,
  calls: Call[],
): Pick<Checked, "fragment" | "losers"> | undefined {
  if (wrong.kind !== "string" || right.kind !== "string") return undefined;
  const [extra, missing] = [cutDifference(wrong.text, right.text), cutDifference(right.text, wrong.text)];
  const has = (value: Snapshot | undefined, text: string): boolean =>
    value !== undefined &&
    (value.kind === "string" ? value.text.includes(text) : (value.members ?? []).some((each) => has(each.value, text)));
  const [first] = calls
    .flatMap(listSightings)
    .filter(({ holder }) => extra && has(holder, extra))
    .sort((a, b) => a.at - b.at);
  const isText = (value: Snapshot | undefined): boolean => value?.kind === "string" || value?.kind === "list";
  return {
    fragment: extra && first && first.kind !== "passed" ? { text: extra, hop: first } : undefined,
    losers: calls.filter(
      ({ args, result }) => missing && isText(result) && !has(result, missing) && args.some((arg) => has(arg, missing)),
    ),
  };
}

/** The shortest stretch of `text`, from where it first differs from `other`, that `other` does not have. */
function cutDifference(text: string, other: string): string | undefined {
  let at = 0;
  while (at < text.length && text[at] === other[at]) at++;
  for (let reach = 1; reach <= 8; reach++) {
    const stretches = [text.slice(at, at + reach + 1), text.slice(Math.max(at - reach, 0), at + reach)];
    const found = stretches.find((stretch) => stretch.length > 1 && !other.includes(stretch));
    if (found) return found;
  }
  return undefined;
}

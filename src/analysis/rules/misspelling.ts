import type { Change } from "../../core/fixes/change.ts";
import { type Finding, finding, LIKELY, POSSIBLE } from "./rule.ts";

/** `item` beside `items` is as often a thing that was never made as it is a slip. */
export function differsInNumber(a: string, b: string): boolean {
  const singular = (name: string): string => name.replace(/ies$/, "y").replace(/e?s$/, "").replace(/e$/, "");
  return singular(a) === singular(b);
}

export function misspelling(wrong: string, meant: string, place: string, changes: Change[]): Finding {
  const isDoubtful = differsInNumber(wrong, meant);
  const cause = isDoubtful
    ? `${wrong} at ${place} does not exist. It may be a misspelling of ${meant}, or something that was never made.`
    : `${wrong} at ${place} is a misspelling of ${meant}.`;
  return finding(cause, { text: `Use ${meant}.`, changes, confidence: isDoubtful ? POSSIBLE : LIKELY });
}

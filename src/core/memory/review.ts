import { Failure } from "../failure.ts";
import { printable } from "../text/printable.ts";
import { buildDiff } from "./advice.ts";
import type { Corrected, FixText, Judged } from "./events.ts";
import { isTrusted } from "./recollection.ts";
import type { ErrorRecord } from "./record.ts";
import { findFixAt, fixState } from "./stored-fixes.ts";

export const FIX_CHANGED = "The fix has changed since you loaded the page, so nothing was done.";

/** What a person says of the fix that their page showed. `fixAt` names it, and is absent where there was none. */
export type Review = { fixAt: number | undefined } & ({ correction: Omit<FixText, "edits"> } | { held: boolean });

type Change =
  | Pick<Corrected, "type" | "headline" | "text" | "fix" | "fixAt" | "at">
  | Pick<Judged, "type" | "held" | "fixAt" | "at">;

/** The event for a review, or undefined when it would change nothing, as after a double click. */
export function buildReviewEvent(review: Review, record: ErrorRecord | undefined, now: number): Change | undefined {
  if (!record) throw noSuchError();
  const stored = findFixAt(record, review.fixAt) ?? record.fix;
  if ("held" in review) {
    if (!stored || stored.at !== review.fixAt) throw new Failure("invalid_argument", FIX_CHANGED);
    const isSo = review.held ? isTrusted(record, now, [stored]) : fixState(stored) === "anti_pattern";
    return isSo ? undefined : { type: "judged", held: review.held, fixAt: stored.at, at: now };
  }

  const { text, kind, diff = "" } = review.correction;
  const keepsDiff = stored !== undefined && normaliseText(diff) === normaliseText(buildDiff(stored));
  if (keepsDiff && normaliseText(text) === normaliseText(stored.text) && kind === stored.kind) return undefined;
  if (stored?.at !== review.fixAt) throw new Failure("invalid_argument", FIX_CHANGED);
  // A form loses a diff's carriage returns and has no field for edits, so a change that was left alone stays as stored.
  const fix = keepsDiff ? { text, kind, diff: stored.diff, edits: stored.edits } : review.correction;
  return { type: "corrected", headline: record.headline, text: record.headline, fix, fixAt: stored?.at, at: now };
}

export function noSuchError(): Failure {
  return new Failure("not_found", "This workspace has no such error. It may have been forgotten.");
}

function normaliseText(text: string): string {
  return printable(text).trim();
}

import { Failure } from "../failure.ts";
import { printable } from "../text/printable.ts";
import { buildDiff, formatFix, guessFixKind } from "./advice.ts";
import type { Conclusion, Corrected, FixText, Judged, Report } from "./events.ts";
import { isTrusted } from "./recollection.ts";
import type { ErrorRecord } from "./record.ts";
import { allFixes, type Fixes, findFixAt, fixState, type StoredFix } from "./stored-fixes.ts";

// What a report, a person's review or a watched page says about an error's fixes.

const NO_FIX =
  "That answer offered no fix, so there is nothing to remember yet. Send the report again with the change that worked in actualFix.";
const NO_FINAL_FIX =
  "worked_modified needs finalFix: the code that held after your changes. Send the report again with it.";

/** What one `debug_error` answer told its caller. */
interface GivenAnswer {
  rootCause?: string | undefined;
  offered: FixText[];
  /** A stored fix that was shown as memory but not offered, being unproven. */
  shown?: string | undefined;
}

/** What memory concludes from a report, given the answer that it is about. */
export function interpretReport(report: Report, advice: GivenAnswer): Conclusion {
  const own = (text: string | undefined): FixText | undefined =>
    text === undefined ? undefined : { text, kind: report.fixKind ?? guessFixKind(text) };
  // `actualFix` becomes the stored fix only when the answer offered none. Otherwise it is just logged.
  const foundAlone = advice.offered.length === 0 ? own(report.actualFix) : undefined;

  switch (report.result) {
    case "worked":
      return { held: requireFix(findAppliedFix(report, advice) ?? own(report.finalFix) ?? foundAlone, NO_FIX) };
    case "worked_modified":
      return { held: requireFix(own(report.finalFix) ?? foundAlone, NO_FINAL_FIX) };
    case "failed": {
      const tried = own(report.finalFix) ?? findAppliedFix(report, advice);
      return { failed: tried ? formatFix(tried) : advice.shown, held: foundAlone };
    }
    case "unused":
      return { held: foundAlone };
    case "diagnosis_wrong":
      return { wrongCause: advice.rootCause };
  }
}

function findAppliedFix({ fixRank = 1 }: Report, { offered }: GivenAnswer): FixText | undefined {
  if (offered.length === 0) return undefined;
  const mistake = `fixRank is ${fixRank}, but that answer's last fix has rank ${offered.length}.`;
  return requireFix(offered[fixRank - 1], mistake);
}

function requireFix(fix: FixText | undefined, message: string): FixText {
  if (!fix) throw new Failure("invalid_argument", message);
  return fix;
}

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

/** Between a laptop's clock and the gateway's. */
const CLOCK_SKEW_MS = 60_000;

/** An error that a page had until `lastAt`, and has not had since the files changed and it was reloaded. */
export interface LiveWatch {
  signature: string;
  page: string;
  lastAt: number;
}

/** Only a fix that this person reported after the error last came can be the change that stopped it. */
export function findWatchedFix(watch: LiveWatch, fixes: Fixes | undefined, userId: string): StoredFix | undefined {
  const fix = allFixes(fixes).find(({ by, at }) => by.id === userId && at >= watch.lastAt - CLOCK_SKEW_MS);
  return fix && !fix.watched && fix.evidence === "reported" && fixState(fix) === "confirmed" ? fix : undefined;
}

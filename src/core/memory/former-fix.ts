import * as z from "zod";
import { isSameFix } from "./advice.ts";
import { FixText, type MemoryEvent } from "./events.ts";
import { predates } from "./stored-fixes.ts";

// With signature v1 an error had one fix, so a return, a correction or a retraction did not name the fix it was about.
// This works out which one that was, by the rules of that release.

/** `signature` is today's, of the error that the fix was first stored for. */
export const FormerFix = FixText.extend({
  signature: z.string(),
  at: z.number(),
  isObserved: z.boolean(),
  /** It came back in a checkout that had it, or a person said that it did not hold. */
  isDoubted: z.boolean(),
});
export type FormerFix = z.infer<typeof FormerFix>;

export function findFixInEvent(event: MemoryEvent): FixText | undefined {
  if ("fix" in event) return event.fix;
  return "lesson" in event ? event.lesson?.held : undefined;
}

/** Whether the event was about the fix that its error then had, and not about an earlier or a new one. */
export function isAbout(event: MemoryEvent, fix: FormerFix): boolean {
  if (event.type === "judged") return event.fixAt === fix.at;
  const stored = event.type === "corrected" ? undefined : findFixInEvent(event);
  return !predates(event, fix) && (!stored || isSameFix(stored, fix));
}

export function applyToFormerFix(fix: FormerFix | undefined, event: MemoryEvent): FormerFix | undefined {
  const stored = findFixInEvent(event);
  const isObserved = event.type === "observed";
  const added = stored && { ...stored, signature: event.signature, at: event.at, isObserved, isDoubted: false };
  if (!fix) return added;

  const isProved = fix.isObserved && !fix.isDoubted;
  if (!isAbout(event, fix)) return !added || predates(event, fix) || (isProved && !isObserved) ? fix : added;
  if (event.type === "retracted" || event.type === "corrected") return added;
  if (added || (event.type === "judged" && event.held))
    return isProved ? fix : { ...fix, kind: (added ?? fix).kind, isObserved, isDoubted: false };
  const isReturn = event.type === "sighted" && event.presence === "present" && fix.kind === "code";
  return isReturn || event.type === "judged" ? { ...fix, isDoubted: true } : fix;
}

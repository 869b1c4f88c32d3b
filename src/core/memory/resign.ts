import * as z from "zod";
import { recognise } from "../errors/recognise.ts";
import type { RecognisedError } from "../errors/recognition.ts";
import { isCurrent } from "../errors/signature/sign.ts";
import { redact } from "../redaction/redact.ts";
import { isSameFix } from "./advice.ts";
import { type Corrected, FixText, type Journaled, type MemoryEvent, type Observed, type Sighted } from "./events.ts";
import { getFormerFixTime, predates } from "./stored-fixes.ts";

// Gives today's signatures to events that an earlier release stored. Each is signed by its own text and not its
// record's, since one old signature may have covered several bugs. An event with no text follows an earlier one.

/** The new signatures of the events that came before this one. */
export interface EarlierEvents {
  /** The signatures that they were given under one of the keys below, latest first. */
  findLinked(key: string, limit?: number): string[];
  /** The first error that got an event from this old signature. */
  firstError(former: string): string | undefined;
  hasError(former: string, signature: string): boolean;
  formerFix(former: string): FormerFix | undefined;
  findLogSignature(logId: string): string | undefined;
}

const KEYS = {
  text: (former: string): string => `text ${former}`,
  sightedBy: (former: string, userId: string): string => `by ${former} ${userId}`,
  fix: (former: string, at: number): string => `fix ${former} ${at}`,
  session: (sessionId: string): string => `session ${sessionId}`,
};

/** The fields in which an event changes. */
export type Resigning = Pick<MemoryEvent, "signature" | "formerSignatures" | "formerFixAt"> &
  Partial<Pick<Sighted, "headline" | "text">>;

/** Undefined for an event that stays as it is. That includes tombstones, whose events are already deleted. */
export function resign(event: MemoryEvent, earlier: EarlierEvents): Resigning | undefined {
  if (isCurrent(event.signature) || event.type === "forgotten" || event.type === "unjournaled") return undefined;
  const change = "text" in event ? signText(event, earlier) : { signature: inheritSignature(event, earlier) };
  const { signature } = change;
  if (signature === undefined) return undefined;
  const fix = earlier.formerFix(event.signature);
  const formerSignatures = [...(event.formerSignatures ?? []), event.signature];
  return { ...change, signature, formerSignatures, formerFixAt: fix && isAbout(event, fix) ? fix.at : undefined };
}

/** The keys by which later events, old URLs and old sessions find this event's new signature. */
export function listLinkKeys(event: MemoryEvent): string[] {
  return (event.formerSignatures ?? []).flatMap((former) => [
    ...("text" in event ? [KEYS.text(former)] : []),
    ...(event.type === "sighted" ? [KEYS.sightedBy(former, event.by.id)] : []),
    ...(event.type === "journaled" ? [KEYS.session(event.sessionId)] : []),
    ...(findFixInEvent(event) ? [KEYS.fix(former, getFormerFixTime(event))] : []),
  ]);
}

/** The event's own error first. Retracting, judging or correcting an old fix changes each error that shares it. */
export function listChangedErrors(event: MemoryEvent, earlier: EarlierEvents): string[] {
  const { type, signature, formerSignatures = [], formerFixAt } = event;
  if (formerFixAt === undefined || !(type === "retracted" || type === "judged" || type === "corrected"))
    return [signature];
  const holders = formerSignatures.flatMap((former) => earlier.findLinked(KEYS.fix(former, formerFixAt)));
  return [...new Set([signature, ...holders])];
}

/** Where an old signature leads: to the error that has its fix, or else to the one that was seen last. */
export function currentSignature(signature: string, earlier: EarlierEvents, sessionId?: string): string {
  if (isCurrent(signature)) return signature;
  const ofSession = sessionId === undefined ? undefined : findLatestLink(earlier, KEYS.session(sessionId));
  return ofSession ?? findErrorWithFix(signature, earlier) ?? signature;
}

function signText(event: Sighted | Observed | Journaled | Corrected, earlier: EarlierEvents): Partial<Resigning> {
  // Redaction finds more than it did, and these texts go into every backup.
  const text = redact(event.text);
  const { errors } = recognise(text);
  // A correction belongs to the error that has the old fix. With no fix, it was written on a page that showed the first
  // error.
  const named =
    event.type === "corrected"
      ? (earlier.formerFix(event.signature)?.signature ?? earlier.firstError(event.signature))
      : event.type === "journaled" && findSessionError(event, errors[0], earlier);
  if (named) return { signature: named, headline: redact(event.headline), text };

  // A proof can be about any failure in its text.
  const last = findLatestLink(earlier, KEYS.text(event.signature));
  const proved =
    event.type === "observed"
      ? (errors.find(({ signature }) => signature === last) ??
        errors.find(({ headline, isFailure }) => isFailure && headline === event.headline))
      : undefined;
  const { signature, headline } = proved ?? errors[0];
  return { signature, headline, ...(text !== event.text && { text }) };
}

/**
 * A session could be started from an error's id, and its text is then only a title or a few words, which would sign as
 * another error. The event does not record this. It is assumed when the author had seen the error, and the text shows
 * no different failure.
 */
function findSessionError(event: Journaled, own: RecognisedError, earlier: EarlierEvents): string | undefined {
  const ofSession = findLatestLink(earlier, KEYS.session(event.sessionId));
  if (ofSession) return ofSession;
  if (earlier.hasError(event.signature, own.signature)) return own.signature;
  const sighted = findLatestLink(earlier, KEYS.sightedBy(event.signature, event.by.id));
  if (event.text === event.headline) return sighted ?? findLatestLink(earlier, KEYS.text(event.signature));
  return own.headline === event.headline && own.testName === undefined ? sighted : undefined;
}

function inheritSignature(event: MemoryEvent, earlier: EarlierEvents): string | undefined {
  if (event.type !== "reported" && event.type !== "noted") return findErrorWithFix(event.signature, earlier);
  const ofLog = event.type === "reported" ? earlier.findLogSignature(event.logId) : undefined;
  return ofLog ?? findLatestLink(earlier, KEYS.text(event.signature));
}

function findErrorWithFix(former: string, earlier: EarlierEvents): string | undefined {
  return earlier.formerFix(former)?.signature ?? findLatestLink(earlier, KEYS.text(former));
}

function findLatestLink(earlier: EarlierEvents, key: string): string | undefined {
  return earlier.findLinked(key, 1)[0];
}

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

function findFixInEvent(event: MemoryEvent): FixText | undefined {
  if ("fix" in event) return event.fix;
  return "lesson" in event ? event.lesson?.held : undefined;
}

/** Whether the event was about the fix that its error then had, and not about an earlier or a new one. */
function isAbout(event: MemoryEvent, fix: FormerFix): boolean {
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

import { recognise } from "../errors/recognise.ts";
import type { RecognisedError } from "../errors/recognition.ts";
import { isCurrent } from "../errors/signature/sign.ts";
import { redact } from "../redaction/redact.ts";
import type { Corrected, Journaled, MemoryEvent, Observed, Sighted } from "./events.ts";
import { type FormerFix, findFixInEvent, isAbout } from "./former-fix.ts";
import { formerTimeOfFix } from "./stored-fixes.ts";

// Brings events that an earlier release stored under today's signatures. Each goes by its own text, and not by its
// record's, since one old signature may have stood for several bugs. An event with no text follows an earlier one.

/** Where the events before this one have gone. */
export interface EarlierEvents {
  /** The signatures that they were given under one of the keys below, latest first. */
  findLinked(key: string, limit?: number): string[];
  /** Of the errors that have events from under this old signature: the first, and whether one is among them. */
  firstError(former: string): string | undefined;
  hasError(former: string, signature: string): boolean;
  formerFix(former: string): FormerFix | undefined;
  signatureOfLog(logId: string): string | undefined;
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

/** Undefined for an event that stays as it is. A tombstone has done its work, and names nothing that is left. */
export function resign(event: MemoryEvent, earlier: EarlierEvents): Resigning | undefined {
  if (isCurrent(event.signature) || event.type === "forgotten" || event.type === "unjournaled") return undefined;
  const change = "text" in event ? signText(event, earlier) : { signature: inheritSignature(event, earlier) };
  const { signature } = change;
  if (signature === undefined) return undefined;
  const fix = earlier.formerFix(event.signature);
  const formerSignatures = [...(event.formerSignatures ?? []), event.signature];
  return { ...change, signature, formerSignatures, formerFixAt: fix && isAbout(event, fix) ? fix.at : undefined };
}

/** The keys under which later events, old addresses and old sessions find this event's signature. */
export function listLinkKeys(event: MemoryEvent): string[] {
  return (event.formerSignatures ?? []).flatMap((former) => [
    ...("text" in event ? [KEYS.text(former)] : []),
    ...(event.type === "sighted" ? [KEYS.sightedBy(former, event.by.id)] : []),
    ...(event.type === "journaled" ? [KEYS.session(event.sessionId)] : []),
    ...(findFixInEvent(event) ? [KEYS.fix(former, formerTimeOfFix(event))] : []),
  ]);
}

/** Its own error first. A person's word on an old fix counts for each of the errors that now share that fix. */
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
  // With no fix yet, a person wrote one on a page that showed the old error's first text.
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
 * A session could be opened on an error by its id, with a title or a few words of its own for a text. Its event does not
 * say so. It is taken for one when its author had seen the error, and its text shows no other failure than it did.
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
  const ofLog = event.type === "reported" ? earlier.signatureOfLog(event.logId) : undefined;
  return ofLog ?? findLatestLink(earlier, KEYS.text(event.signature));
}

function findErrorWithFix(former: string, earlier: EarlierEvents): string | undefined {
  return earlier.formerFix(former)?.signature ?? findLatestLink(earlier, KEYS.text(former));
}

function findLatestLink(earlier: EarlierEvents, key: string): string | undefined {
  return earlier.findLinked(key, 1)[0];
}

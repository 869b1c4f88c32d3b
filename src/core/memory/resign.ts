import { recognise } from "../errors/recognise.ts";
import { isCurrent } from "../errors/signature/sign.ts";
import { redact } from "../redaction/redact.ts";
import type { Corrected, Journaled, MemoryEvent, Observed, Sighted } from "./events.ts";

// Brings events that an earlier release stored under today's signatures. Each goes by its own text, and not by its
// record's, since one old signature may have stood for several bugs. An event with no text follows an earlier one.

/** The signature that earlier events have been given, under one of the keys below. */
export type FindLink = (key: string) => string | undefined;

const KEYS = {
  latest: (former: string): string => former,
  fix: (former: string): string => `fix ${former}`,
  fixAt: (former: string, at: number): string => `fix ${former} ${at}`,
  log: (logId: string): string => `log ${logId}`,
  session: (sessionId: string): string => `session ${sessionId}`,
};

/** The fields in which an event changes. */
export type Resigning = Pick<MemoryEvent, "signature" | "formerSignatures"> &
  Partial<Pick<Sighted, "headline" | "text" | "presences">>;

/** Undefined for an event that stays as it is. A tombstone has done its work, and names nothing that is left. */
export function resign(event: MemoryEvent, find: FindLink): Resigning | undefined {
  if (isCurrent(event.signature) || event.type === "forgotten" || event.type === "unjournaled") return undefined;
  const change = "text" in event ? signText(event, find) : { signature: follow(event, find) };
  const { signature } = change;
  if (signature === undefined) return undefined;
  // What its checkout had was said of the old record's fix, which has gone to another error.
  const isOfOtherFix = event.type === "sighted" && signature !== (find(KEYS.fix(event.signature)) ?? signature);
  const formerSignatures = [...(event.formerSignatures ?? []), event.signature];
  return { ...change, signature, formerSignatures, ...(isOfOtherFix && { presences: [] }) };
}

/** The keys under which later events, old addresses and old sessions find this event's signature. */
export function linksOf(event: MemoryEvent): string[] {
  const { formerSignatures = [] } = event;
  if (formerSignatures.length === 0) return [];
  const storesFix = "fix" in event || ("lesson" in event && event.lesson?.held !== undefined);
  return [
    ...("text" in event ? formerSignatures.map(KEYS.latest) : []),
    ...(storesFix ? formerSignatures.flatMap((former) => [KEYS.fix(former), KEYS.fixAt(former, event.at)]) : []),
    ...(event.type === "sighted" && !event.isFromRun ? [KEYS.log(event.logId)] : []),
    ...(event.type === "journaled" ? [KEYS.session(event.sessionId)] : []),
  ];
}

/** Where an old signature leads: to the error that has its fix, or else to the one that was seen last. */
export function currentSignature(signature: string, find: FindLink, sessionId?: string): string {
  if (isCurrent(signature)) return signature;
  const ofSession = sessionId === undefined ? undefined : find(KEYS.session(sessionId));
  return ofSession ?? find(KEYS.fix(signature)) ?? find(KEYS.latest(signature)) ?? signature;
}

function signText(event: Sighted | Observed | Journaled | Corrected, find: FindLink): Partial<Resigning> {
  // Redaction finds more than it did, and these texts go into every backup.
  const text = redact(event.text);
  const { errors } = recognise(text);
  const latest = find(KEYS.latest(event.signature));
  const named = event.type === "corrected" ? (find(KEYS.fix(event.signature)) ?? latest) : ofSession(event, find);
  if (named) return { signature: named, headline: redact(event.headline), text };

  // A proof can be about any failure in its text.
  const proved =
    event.type === "observed"
      ? (errors.find(({ signature }) => signature === latest) ??
        errors.find(({ headline, isFailure }) => isFailure && headline === event.headline))
      : undefined;
  const { signature, headline } = proved ?? errors[0];
  return { signature, headline, ...(text !== event.text && { text }) };
}

/** A session that was opened on an error by its id has only its own title for a text. */
function ofSession(event: Sighted | Observed | Journaled, find: FindLink): string | undefined {
  if (event.type !== "journaled") return undefined;
  const isTitleOnly = event.text === event.headline;
  return find(KEYS.session(event.sessionId)) ?? (isTitleOnly ? find(KEYS.latest(event.signature)) : undefined);
}

function follow(event: MemoryEvent, find: FindLink): string | undefined {
  const { signature } = event;
  const latest = find(KEYS.latest(signature));
  if (event.type === "reported") return find(KEYS.log(event.logId)) ?? latest;
  if (event.type === "noted") return latest;
  const ofFix = event.type === "judged" ? find(KEYS.fixAt(signature, event.fixAt)) : undefined;
  return ofFix ?? find(KEYS.fix(signature)) ?? latest;
}

import * as z from "zod";
import { Standing } from "../ci/runs.ts";
import { isWeak } from "../errors/signature/sign.ts";
import { Person } from "../principal.ts";
import { shorten } from "../text/printable.ts";
import { formatFix, isSameFix } from "./advice.ts";
import type { Corrected, FixText, Journaled, Judged, MemoryEvent, Observed, Reported, Sighted } from "./events.ts";
import { restoreFix } from "./restoring.ts";
import {
  addFix,
  addToHistory,
  allFixes,
  changeFixes,
  confirmAgain,
  countReturn,
  FIX_STATES,
  Fixes,
  findFixesForEvent,
  fixState,
  markRejected,
  newFix,
  predates,
  replaceFix,
  retractFixes,
  type StoredFix,
  unlinkFormerSignature,
  withFormerTimes,
} from "./stored-fixes.ts";

export const MEMORY_STATES = ["unseen", "seen", ...FIX_STATES] as const;
export type MemoryState = (typeof MEMORY_STATES)[number];

const FAILED_FIXES_KEPT = 20;
const WRONG_CAUSES_KEPT = 5;
const REAL_CAUSE_CHARS = 500;

const Statement = z.object({ text: z.string(), by: Person, at: z.number() });

/** All that a project knows of one error. */
export const ErrorRecord = Fixes.extend({
  headline: z.string(),
  seenCount: z.number(),
  firstSeenBy: Person,
  firstSeenAt: z.number(),
  lastSeenAt: z.number(),
  lastLogId: z.string().optional(),
  /** Where it was thrown, relative to the project, once a checkout has found that file. */
  file: z.string().optional(),
  /** The last root cause that was given, unless somebody said that it was wrong. */
  diagnosis: Statement.optional(),
  /** Causes that somebody said were wrong, newest first. */
  ruledOut: z.array(Statement.extend({ realCause: z.string().optional() })).optional(),
  /** Newest first. */
  failedFixes: z.array(Statement),
  /** What CI has seen of it. */
  ci: Standing.optional(),
});
export type ErrorRecord = z.infer<typeof ErrorRecord>;

export function getMemoryState(record: ErrorRecord | undefined): MemoryState {
  if (!record) return "unseen";
  return record.fix ? fixState(record.fix) : "seen";
}

/** The parts of an error's record that finding patterns needs. */
export interface Brief {
  signature: string;
  headline: string;
  file: string | undefined;
  state: MemoryState;
  seenCount: number;
  lastSeenAt: number;
  /** A fix was stored, and the error came back in a checkout that had it, or a person said that it did not hold. */
  hasRegressed: boolean;
}

export function buildBrief(signature: string, record: ErrorRecord, namedFile: string | undefined): Brief {
  const { headline, file = namedFile, seenCount, lastSeenAt } = record;
  const hasRegressed = allFixes(record).some((fix) => fixState(fix) !== "confirmed");
  return { signature, headline, file, state: getMemoryState(record), seenCount, lastSeenAt, hasRegressed };
}

/** The state machine. A record is the fold of this function over its error's events. */
export function applyEvent(record: ErrorRecord | undefined, event: MemoryEvent): ErrorRecord | undefined {
  if (event.type === "forgotten") return undefined;
  if (event.type === "sighted") return applySighting(record, event);
  if (event.type === "observed") return applyProof(record ?? createRecord(event), event);
  if (event.type === "journaled") return applyConclusion(record ?? createRecord(event), event);
  if (event.type === "corrected") return applyCorrection(record ?? createRecord(event), event);
  // A record is missing here when all the earlier events belonged to a session that has been deleted.
  if (!record || event.type === "noted" || event.type === "unjournaled" || event.type === "ran") return record;
  if (event.type === "tested") return applyStanding(record, event.ci.standing);
  if (event.type === "reported") return applyConclusion(record, event);
  if (event.type === "judged") return applyVerdict(record, event);
  if (event.type === "retracted") return applyRetraction(record, event);
  if (event.type === "restored") return { ...record, ...restoreFix(record, event) };

  const [named] = findFixesForEvent(event, record);
  if (!named) return record;
  return { ...record, ...changeFixes(record, (fix) => (fix === named ? { ...fix, watched: event.page } : fix)) };
}

function applyRetraction(record: ErrorRecord, retraction: MemoryEvent): ErrorRecord {
  const wasRestoredSince = ({ restored }: StoredFix): boolean => !!restored && predates(retraction, restored);
  const named = findFixesForEvent(retraction, record).filter((fix) => !wasRestoredSince(fix));
  const former = retraction.formerSignatures?.at(-1);
  // In 0.2.0 a retraction left its error with no fix at all, so the fixes that had been replaced go too.
  const { fixes, ended } =
    former !== undefined && retraction.formerFixAt !== undefined
      ? unlinkFormerSignature(record, former, allFixes(record))
      : { fixes: record, ended: named };
  if (fixes === record && ended.length === 0) return record;
  const retracted = ended.filter((fix) => named.includes(fix));
  const replaced = ended.filter((fix) => !named.includes(fix) && !wasRestoredSince(fix));
  return { ...record, ...retractFixes(fixes, retracted, replaced, retraction) };
}

function createRecord({ headline, by, at }: Sighted | Observed | Journaled | Corrected): ErrorRecord {
  return { headline, seenCount: 1, firstSeenBy: by, firstSeenAt: at, lastSeenAt: at, failedFixes: [] };
}

function applySighting(record: ErrorRecord | undefined, sighting: Sighted): ErrorRecord {
  const lastLogId = sighting.isFromRun ? record?.lastLogId : sighting.logId;
  const { rootCause, filesRead, by, at } = sighting;
  const diagnosis = rootCause ? { text: rootCause, by, at } : record?.diagnosis;
  const latest = { lastLogId, file: sighting.file ?? filesRead[0] ?? record?.file, diagnosis };
  if (!record) return { ...createRecord(sighting), ...latest };
  // Under a weak signature this may be any other bug.
  const fixes = isWeak(sighting.signature) || sighting.isNoReturn ? {} : countReturn(record, sighting);
  const seen = { seenCount: record.seenCount + 1, lastSeenAt: Math.max(at, record.lastSeenAt) };
  return { ...record, ...fixes, ...latest, ...seen };
}

/** The result is the same whether or not the earlier standings were applied, since their events are deleted. */
function applyStanding(record: ErrorRecord, ci: Standing): ErrorRecord {
  const seenCount = record.seenCount - (record.ci?.unsighted ?? 0) + ci.unsighted;
  return { ...record, ci, seenCount, lastSeenAt: Math.max(record.lastSeenAt, ci.lastFailure.at) };
}

function applyProof(record: ErrorRecord, proof: Observed): ErrorRecord {
  return withFix({ ...record, file: record.file ?? proof.file }, newFix(proof.fix, "observed", proof), proof);
}

function applyConclusion(record: ErrorRecord, event: Reported | Journaled): ErrorRecord {
  const { lesson = {}, by, at } = event;
  const { held, failed, wrongCause } = lesson;
  if (wrongCause) {
    const realCause = event.type === "reported" ? event.report.actualFix : undefined;
    const entry = { text: wrongCause, realCause: realCause && shorten(realCause, REAL_CAUSE_CHARS), by, at };
    const earlier = (record.ruledOut ?? []).filter(({ text }) => text !== wrongCause);
    const diagnosis = record.diagnosis?.text === wrongCause ? undefined : record.diagnosis;
    return { ...record, ruledOut: [entry, ...earlier].slice(0, WRONG_CAUSES_KEPT), diagnosis };
  }
  const others = record.failedFixes.filter(({ text }) => text !== failed);
  const failedFixes = failed === undefined ? others : [{ text: failed, by, at }, ...others].slice(0, FAILED_FIXES_KEPT);
  const updated = { ...record, failedFixes };
  return held ? withFix(updated, newFix(held, "reported", event), event) : updated;
}

function applyCorrection(record: ErrorRecord, correction: Corrected): ErrorRecord {
  const fix = newFix(correction.fix, "reported", correction);
  const [old] = findFixesForEvent(correction, record);
  if (!old && record.fix && predates(correction, record.fix))
    return { ...record, ...addToHistory(record, [fix], "outranked") };
  const former = correction.formerSignatures?.at(-1);
  const { fixes, ended } =
    former && old ? unlinkFormerSignature(record, former, [old]) : { fixes: record, ended: [old] };
  return { ...record, ...replaceFix(fixes, ended[0], fix), failedFixes: failedFixesExcept(record, [fix]) };
}

function applyVerdict(record: ErrorRecord, verdict: Judged): ErrorRecord {
  const [named] = findFixesForEvent(verdict, record);
  if (!named) return record;
  const judged = verdict.held ? confirmAgain(named, newFix(named, "reported", verdict)) : markRejected(named);
  const failedFixes = failedFixesExcept(record, verdict.held ? [named] : []);
  return { ...record, ...changeFixes(record, (fix) => (fix === named ? judged : fix)), failedFixes };
}

function withFix(record: ErrorRecord, fix: StoredFix, event: MemoryEvent): ErrorRecord {
  const same = allFixes(record).filter((stored) => isSameFix(stored, fix));
  if (same.some((stored) => predates(event, stored)))
    return { ...record, ...changeFixes(record, (each) => (same.includes(each) ? withFormerTimes(each, fix) : each)) };
  const fixes = addFix(record, fix, event);
  return fixes === record ? record : { ...record, ...fixes, failedFixes: failedFixesExcept(record, [fix, ...same]) };
}

function failedFixesExcept({ failedFixes }: ErrorRecord, held: FixText[]): ErrorRecord["failedFixes"] {
  const advice = held.map(formatFix);
  return failedFixes.filter(({ text }) => !advice.includes(text));
}

import * as z from "zod";
import { parseFilePatches } from "../fixes/presence.ts";
import type { Chain, Session } from "../journal/rows.ts";
import { DAY_MS } from "../limits.ts";
import { findPatch } from "../memory/advice.ts";
import {
  attribute,
  formatTimestamp,
  isTrusted,
  type Recollection,
  type RememberedFix,
  rankFixes,
  recollect,
} from "../memory/recollection.ts";
import { type ErrorRecord, getMemoryState, type MemoryState } from "../memory/record.ts";
import type { Drift } from "../protocol/operations.ts";
import { formatCount } from "../text/counted.ts";

const MAX_FILES = 5;

interface KnownError {
  signature: string;
  record: ErrorRecord;
}

/** A bug about which something was learned, from an error's record, its sessions, or both. */
export interface PastBug {
  signature: string | undefined;
  sessionId: string | undefined;
  problem: string;
  state: MemoryState;
  diagnosis: { text: string; author: string; date: string } | undefined;
  fix: z.infer<typeof RememberedFix> | undefined;
  otherFixes?: Recollection["other_fixes"];
  /** Somebody saw its confirmed fix fail this week. */
  isDisputed: boolean;
  /** How many people reported the fix or were handed it. */
  uses: number;
  chain: Omit<Chain, "files" | "category">;
  /** Those that it is about, the cause's first. */
  files: string[];
  /** When the fix, or else the diagnosis, was written. */
  learnedAt: number;
}

/**
 * One for each error, and one for each session that names none. An error's fix comes from its record alone, so what
 * was retracted or forgotten there is not recalled through a session.
 */
export function buildPastBugs(errors: KnownError[], sessions: Session[], now: number): PastBug[] {
  const ofErrors = errors.map((error) => fromError(error, sessions, now));
  const ofSessions = sessions.filter(({ signature }) => !signature).map(fromSession);
  return [...ofErrors, ...ofSessions].filter(({ fix, diagnosis }) => fix || diagnosis);
}

function fromError({ signature, record }: KnownError, allSessions: Session[], now: number): PastBug {
  const sessions = allSessions.filter((session) => session.signature === signature);
  const { file, headline } = record;
  const [fix] = rankFixes(record, now);
  const explained = sessions.filter(({ chain }) => chain).sort((a, b) => b.updated_at - a.updated_at)[0];
  const told = explained && fromSession(explained);
  const found = record.diagnosis && { text: record.diagnosis.text, ...attribute(record.diagnosis) };
  const diagnosis = told?.diagnosis ?? found;
  const patched = parseFilePatches((fix && findPatch(fix)) ?? "").map(({ path }) => path);
  const changed = [...patched, ...(fix?.edits ?? []).map((edit) => edit.file)];
  const chain = {
    trigger: told?.chain.trigger,
    errorFile: told?.chain.errorFile ?? file,
    causeFile: told?.chain.causeFile ?? changed[0],
  };
  const files = uniqueFiles([chain.causeFile, ...changed, chain.errorFile, ...(told?.files ?? [])]);
  const shown = recollect(record, now);
  return {
    signature,
    sessionId: (explained ?? sessions[0])?.id,
    problem: headline,
    state: shown.state,
    diagnosis,
    fix: shown.fix,
    otherFixes: shown.other_fixes,
    isDisputed: getMemoryState(record) === "confirmed" && !isTrusted(record, now),
    uses: fix?.holders.length ?? 0,
    chain,
    files,
    learnedAt: fix?.at ?? told?.learnedAt ?? record.diagnosis?.at ?? record.lastSeenAt,
  };
}

function fromSession(session: Session): PastBug {
  const { id, title, description, author, updated_at, chain } = session;
  const worked = session.fixes.findLast((fix) => fix.worked);
  const fixText = worked && [worked.description, worked.code_snippet].filter(Boolean).join("\n");
  const files = uniqueFiles([chain?.causeFile, chain?.errorFile, ...(chain?.files ?? [])]);
  return {
    signature: undefined,
    sessionId: id,
    problem: title,
    state: worked ? "confirmed" : "seen",
    // Only beside a causal chain is a description known to be a diagnosis.
    diagnosis: chain && description ? { text: description, author, date: formatTimestamp(updated_at) } : undefined,
    fix: worked && {
      text: fixText ?? "",
      evidence: "reported",
      kind: "code",
      author: worked.author,
      date: formatTimestamp(worked.created_at),
    },
    isDisputed: false,
    uses: worked ? 1 : 0,
    chain: { trigger: chain?.trigger, errorFile: chain?.errorFile, causeFile: chain?.causeFile },
    files,
    learnedAt: worked?.created_at ?? updated_at,
  };
}

function uniqueFiles(paths: (string | undefined)[]): string[] {
  return [...new Set(paths.flatMap((path) => path || []))].slice(0, MAX_FILES);
}

const HALF_LIFE_DAYS = 180;
/** So that the fix's own commit does not count as a rewrite of a very short file. */
const MIN_LINES = 20;
const STALE_SHARE = 0.5;

const Factor = z.object({ factor: z.number(), reason: z.string() });
type Factor = z.infer<typeof Factor>;

export const Factors = z.object({ evidence: Factor, age: Factor, use: Factor, drift: Factor });

export interface Confidence {
  /** The product of the factors, from 0 to 100. */
  confidence: number;
  stale: boolean;
  factors: z.infer<typeof Factors>;
}

/** `drifts` has those of the bug's files that a relay could tell about. */
export function scoreConfidence(bug: PastBug, drifts: Drift[], now: number): Confidence {
  const share = Math.max(0, ...drifts.map(changedShare));
  const [evidence, age, use] = [scoreEvidence(bug), scoreAge(bug, now), scoreUse(bug)];
  const factors = { evidence, age, use, drift: scoreDrift(drifts, share) };
  const product = Object.values(factors).reduce((all, { factor }) => all * factor, 1);
  return { confidence: Math.round(100 * product), stale: share >= STALE_SHARE, factors };
}

function scoreEvidence({ fix, state, isDisputed }: PastBug): Factor {
  if (!fix) return factor(0.5, "A diagnosis with no fix that held.");
  if (state === "anti_pattern") return factor(0.1, "This fix did not hold.");
  if (state === "unproven") return factor(0.4, "The error came back after this fix.");
  if (isDisputed) return factor(0.4, "Somebody saw this fix fail in the last week.");
  if (fix.watched) return factor(0.9, "Somebody reported the fix, and a live page stopped having the error.");
  if (fix.evidence === "observed") return factor(1, "A relay watched the command fail, and then pass.");
  return factor(0.8, "Somebody reported that the fix held.");
}

/** It never falls below a half: an old fix to code that has not changed is still a fix. */
function scoreAge({ learnedAt }: PastBug, now: number): Factor {
  const days = Math.max(0, Math.floor((now - learnedAt) / DAY_MS));
  const reason = days === 0 ? "Learned today." : `${formatCount(days, "day")} old.`;
  return factor(0.5 + 0.5 * 2 ** (-days / HALF_LIFE_DAYS), reason);
}

function scoreUse({ uses }: PastBug): Factor {
  const others = Math.max(0, uses - 1);
  if (others === 0) return factor(0.9, "Not yet handed to anyone else.");
  return factor(1 - 0.1 / 2 ** others, `Handed to ${formatCount(others, "teammate")} since.`);
}

function scoreDrift(drifts: Drift[], share: number): Factor {
  if (drifts.length === 0) return factor(0.9, "No relay could compare its files.");
  if (share === 0) return factor(1, "No commit has changed its files since.");
  const reason = drifts.some(({ lines }) => lines === 0)
    ? "One of its files has been deleted or moved since."
    : `Commits since have changed about ${Math.ceil(100 * share)}% of one of its files.`;
  return factor(1 - 0.75 * share, reason);
}

function changedShare({ changedLines, lines }: Drift): number {
  return lines === 0 ? 1 : Math.min(1, changedLines / Math.max(lines, MIN_LINES));
}

function factor(value: number, reason: string): Factor {
  return { factor: Math.round(100 * value) / 100, reason };
}

import type * as z from "zod";
import { parseFilePatches } from "../fixes/presence.ts";
import type { Chain, Session } from "../journal/rows.ts";
import { findPatch } from "../memory/advice.ts";
import type { Recollection, RememberedFix } from "../memory/recollection.ts";
import { formatTimestamp, isTrusted, rankFixes, recollect } from "../memory/recollection.ts";
import { type ErrorRecord, getMemoryState, type MemoryState } from "../memory/record.ts";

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
  const ofErrors = errors.map((error) =>
    fromError(
      error,
      sessions.filter(({ signature }) => signature === error.signature),
      now,
    ),
  );
  const ofSessions = sessions.filter(({ signature }) => !signature).map(fromSession);
  return [...ofErrors, ...ofSessions].filter(({ fix, diagnosis }) => fix || diagnosis);
}

function fromError({ signature, record }: KnownError, sessions: Session[], now: number): PastBug {
  const { file, headline } = record;
  const [fix] = rankFixes(record, now);
  const explained = sessions.filter(({ chain }) => chain).sort((a, b) => b.updated_at - a.updated_at)[0];
  const told = explained && fromSession(explained);
  const found = record.diagnosis && {
    text: record.diagnosis.text,
    author: record.diagnosis.by.email,
    date: formatTimestamp(record.diagnosis.at),
  };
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

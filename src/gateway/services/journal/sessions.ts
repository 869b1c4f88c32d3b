import { isWeak } from "../../../core/errors/signature/sign.ts";
import { Failure } from "../../../core/failure.ts";
import { parseSessionSignature } from "../../../core/ids.ts";
import type { HistoryEntry } from "../../../core/journal/history.ts";
import { Id, type Session, type StoredSession, unknownSession } from "../../../core/journal/rows.ts";
import type { Stats } from "../../../core/journal/stats.ts";
import type { MemoryState } from "../../../core/memory/record.ts";
import * as rows from "../../../db/journal/sessions.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { chooseProject, type ProjectChoice, type ProjectHints } from "../choose-project.ts";
import { findSignature } from "../memory/look-up.ts";
import { readErrorHistory } from "./history.ts";

const SESSIONS_PER_BUG = 3;
/** Stands for a project that has stored nothing yet. No row has this id. */
const NO_PROJECT = "none";

/** Another workspace's session looks like a missing one. */
export async function findSession(caller: Caller, id: string): Promise<StoredSession | undefined> {
  return Id.safeParse(id).success ? rows.findSession(journalFor(caller), id) : undefined;
}

export async function requireSession(caller: Caller, id: string): Promise<StoredSession> {
  const session = await findSession(caller, id);
  if (!session) throw unknownSession();
  return session;
}

/** With its latest fixes and commands. */
export async function findWholeSession(caller: Caller, id: string): Promise<Session | undefined> {
  const stored = await findSession(caller, id);
  return stored && rows.withEntries(journalFor(caller), stored);
}

type SessionWithHistory = { session: Session; history: HistoryEntry[] };

/** A session, and what other calls and sessions did about its error. */
export async function readSession(caller: Caller, id: string): Promise<SessionWithHistory> {
  const stored = await requireSession(caller, id);
  const [session, history] = await Promise.all([
    rows.withEntries(journalFor(caller), stored),
    stored.signature ? readErrorHistory(caller, stored.project_id, stored.signature) : [],
  ]);
  return { session, history: history.filter(({ session_id }) => session_id !== id) };
}

/** The same, with counts that cover all of its fixes. */
export async function readSessionContext(caller: Caller, id: string): Promise<SessionWithHistory & rows.FixCounts> {
  const [read, counts] = await Promise.all([readSession(caller, id), rows.countFixes(journalFor(caller), id)]);
  return { ...read, ...counts };
}

/** The journal is the whole workspace's, so a read covers every project unless the hints name one. */
export async function findProjectFilter(caller: Caller, hints: ProjectHints): Promise<string | undefined> {
  const { project, projectRoot } = hints;
  if (!project && !projectRoot) return undefined;
  return (await chooseProject(caller, { project, projectRoot })).project.id ?? NO_PROJECT;
}

export async function countSessions(caller: Caller, hints: ProjectHints): Promise<Stats> {
  return rows.readStats(journalFor(caller), await findProjectFilter(caller, hints));
}

/** The work on one bug, from both the journal and memory. */
interface Bug extends Pick<ProjectChoice, "project" | "checkout"> {
  id: string;
  problem: string | undefined;
  state: MemoryState;
  /** Newest first. */
  sessions: Session[];
  history: HistoryEntry[];
}

/** `id` is a journal session's, or `debug_investigate`'s. The default is the caller's latest open session. */
export async function readBug(caller: Caller, id: string | undefined, hints: ProjectHints): Promise<Bug> {
  const journal = journalFor(caller);
  const investigated = id && parseSessionSignature(id);
  const named = id && !investigated ? await requireSession(caller, id) : undefined;
  const { project, checkout } = await chooseProject(caller, named ? { project: named.project_id } : hints);
  const projectId = project.id ?? NO_PROJECT;
  const [own] = id
    ? [named]
    : await rows.readLatestSessions(journal, { projectId, status: "open", author: caller.user.email }, 1);
  const bugId = id || own?.id;
  if (!bugId)
    throw new Failure(
      "SESSION_NOT_FOUND",
      `You have no open session in ${project.name}. Pass a sessionId from debug_investigate or list_sessions.`,
    );

  const storedSignature = investigated || own?.signature;
  const signature = storedSignature ? await findSignature(caller, project.id, storedSignature) : undefined;
  const stored = own ? [own] : await rows.readLatestSessions(journal, { projectId, signature }, SESSIONS_PER_BUG);
  const [history, [brief]] =
    project.id && signature
      ? await Promise.all([
          readErrorHistory(caller, project.id, signature),
          tenantFor(caller).memory(project.id, (memory) => memory.readBriefs([signature])),
        ])
      : [[], []];
  const sessions = await Promise.all(stored.map((session) => rows.withEntries(journal, session)));
  // What is stored under a weak signature may be about any other bug.
  const state = brief && isWeak(brief.signature) ? "seen" : (brief?.state ?? "unseen");
  return { id: bugId, project, checkout, problem: sessions[0]?.title ?? brief?.headline, state, sessions, history };
}

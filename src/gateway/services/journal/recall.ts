import { withinDeadline } from "../../../core/deadline.ts";
import { toResult } from "../../../core/failure.ts";
import { type PastBug, pastBugsOf } from "../../../core/insights/past-bug.ts";
import type { Drift } from "../../../core/protocol/drift.ts";
import { recallSessions } from "../../../db/journal/search.ts";
import type { CallContext } from "../../mcp/tools/tool.ts";

const SESSIONS_READ = 20;
/** Time for Neon to wake. */
const JOURNAL_MS = 4_000;
const DRIFT_MS = 2_000;

/** What memory and the journal hold that shares words with a query. Memory answers without Postgres. */
export async function findPastBugs(
  { tenant, journal, receivedAt }: CallContext,
  projectId: string,
  { words, signature }: { words: string[]; signature: string },
): Promise<{ bugs: PastBug[]; lacksJournal: boolean }> {
  const read = await withinDeadline(
    toResult(() => recallSessions(journal, projectId, words, SESSIONS_READ)),
    JOURNAL_MS,
  );
  const sessions = read?.ok ? read.value : [];
  const signatures = [signature, ...sessions.flatMap((session) => session.signature ?? [])];
  const errors = await tenant.memory(projectId, (memory) => memory.search(words, signatures));
  return { bugs: pastBugsOf(errors, sessions, receivedAt), lacksJournal: !read?.ok };
}

/** For each bug, those of its files that the caller's relay can tell about. An old or sleeping relay tells of none. */
export async function findDrifts(
  { tenant, principal }: CallContext,
  relayId: string | undefined,
  bugs: PastBug[],
): Promise<Map<PastBug, Drift[]>> {
  const asked = bugs.flatMap((bug) => bug.files.map((path) => ({ bug, path, since: bug.learnedAt })));
  if (relayId === undefined || !principal.scopes.includes("relay") || asked.length === 0) return new Map();
  const files = asked.map(({ path, since }) => ({ path, since }));
  const told = await withinDeadline(
    toResult(() => tenant.relay(principal.user.id, relayId, "file_drift", { files })),
    DRIFT_MS,
  );
  const drifts = told?.ok ? told.value.drifts : [];
  return new Map(
    bugs.map((bug) => [bug, drifts.flatMap((drift, at) => (drift && asked[at]?.bug === bug ? drift : []))]),
  );
}

import { ignoreFailure } from "../../../core/failure.ts";
import { toDayNumber } from "../../../core/limits.ts";
import type { StoredFix } from "../../../core/memory/stored-fixes.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { type DayCounts, type ListedError, listErrors, readDailyCounts } from "../../../db/errors/list.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";

export type { DayCounts };

const DAYS = 30;
const ROWS = { latest: 6, returning: 5 };

export interface ReturningError extends ListedError {
  /** Read from memory itself and not from Postgres, so that a verdict names the very fix that was shown. */
  fix: Pick<StoredFix, "text" | "at"> | undefined;
}

interface Overview {
  latest: ListedError[];
  days: DayCounts[];
  /** Of those seen in these days: first the errors whose fix is in doubt, then those that recur with no good one. */
  returning: ReturningError[];
}

/** The last 30 days of a workspace's errors. `projects` are the workspace's own. */
export async function readOverview(caller: Caller, projects: ProjectRef[]): Promise<Overview> {
  const journal = journalFor(caller);
  const [latest, days, ...lists] = await Promise.all([
    listErrors(journal, { limit: ROWS.latest }),
    readDailyCounts(journal, DAYS),
    listErrors(journal, { state: "unproven", limit: ROWS.returning }),
    listErrors(journal, { isRecurring: true, limit: ROWS.returning }),
  ]);
  const returning = lists
    .flat()
    .filter(({ lastSeenAt }) => toDayNumber(lastSeenAt) > toDayNumber(Date.now()) - DAYS)
    .filter(({ projectId }) => projects.some(({ id }) => id === projectId))
    .slice(0, ROWS.returning);
  return { latest, days, returning: await Promise.all(returning.map((error) => addFix(caller, error))) };
}

async function addFix(caller: Caller, error: ListedError): Promise<ReturningError> {
  if (error.fixAt === null) return { ...error, fix: undefined };
  const reading = tenantFor(caller).memory(error.projectId, (memory) => memory.storedFix(error.signature));
  return { ...error, fix: await reading.catch(ignoreFailure) };
}

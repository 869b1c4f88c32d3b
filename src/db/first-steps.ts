import { asc, desc, eq, sql } from "drizzle-orm";
import { byIndex } from "./by-index.ts";
import { memoryEvents, outcomes } from "./schema/index.ts";
import { asTenant, type DatabaseSettings } from "./transaction.ts";

/** No index finds a fix, so only this many rows are looked at in each place, however large the workspace. */
const SAMPLE = 250;

/** Whether a workspace has ever stored an error, and a fix. A large one may have a fix that the sample misses. */
export async function firstSteps(
  settings: DatabaseSettings,
  workspaceId: string,
): Promise<{ hasError: boolean; hasFix: boolean }> {
  const [, [found]] = await asTenant(settings, workspaceId, (db) => {
    const events = (direction: typeof asc) =>
      db
        .select({ event: memoryEvents.event })
        .from(memoryEvents)
        .where(eq(memoryEvents.workspaceId, workspaceId))
        .orderBy(direction(memoryEvents.projectId), direction(memoryEvents.seq))
        .limit(SAMPLE);
    const reports = db
      .select({ result: outcomes.result })
      .from(outcomes)
      .where(eq(outcomes.workspaceId, workspaceId))
      .orderBy(outcomes.logId, outcomes.seq)
      .limit(SAMPLE);
    const teaches = sql`event ->> 'type' = 'observed' or event #> '{lesson,held}' is not null`;
    const hasFix = sql<boolean>`exists (select from ${reports} r where result in ('worked', 'worked_modified'))
      or exists (select from ${events(desc)} e where ${teaches})
      or exists (select from ${events(asc)} e where ${teaches})`;
    const hasError = sql<boolean>`exists (select from ${events(asc)} e)`;
    return [byIndex(db), db.select({ hasError, hasFix }).from(sql`(select) one`)];
  });
  return found ?? { hasError: false, hasFix: false };
}

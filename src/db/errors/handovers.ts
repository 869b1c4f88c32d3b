import { lt, sql } from "drizzle-orm";
import { toDayNumber } from "../../core/limits.ts";
import { dailyCounts } from "../schema/index.ts";
import { asTenant, type DatabaseSettings, ignoreViolation } from "../transaction.ts";
import { lockProject, type ProjectKey } from "./summaries.ts";

/** How many answers handed over a fix, between the batch before and `at`. */
export interface HandoverBatch {
  count: number;
  at: number;
}

/** A batch that is sent again adds nothing, and nor does one of a deleted project or workspace. */
export async function saveHandovers(
  settings: DatabaseSettings,
  project: ProjectKey,
  { count, at }: HandoverBatch,
): Promise<void> {
  const { workspaceId, day, projectId, handovers, handoversUntil } = dailyCounts;
  await asTenant(settings, project.workspaceId, (db) => [
    lockProject(db, project),
    db
      .insert(dailyCounts)
      .values({ ...project, day: toDayNumber(at), handovers: count, handoversUntil: at })
      .onConflictDoUpdate({
        target: [workspaceId, day, projectId],
        set: { handovers: sql`${handovers} + ${count}`, handoversUntil: at },
        setWhere: lt(handoversUntil, at),
      }),
  ]).catch(ignoreViolation("foreignKey"));
}

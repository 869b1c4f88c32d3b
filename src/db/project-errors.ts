import { and, count, eq, max, ne } from "drizzle-orm";
import { errorSummaries } from "./schema/index.ts";
import { asTenant, type DatabaseSettings } from "./transaction.ts";

type ErrorCount = { errors: number; lastSeenAt: number | null };

/** By project id. A project with no error is left out. */
export async function countErrorsByProject(
  settings: DatabaseSettings,
  workspaceId: string,
): Promise<Map<string, ErrorCount>> {
  const { projectId, lastSeenAt, state } = errorSummaries;
  const [rows] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({ projectId, errors: count(), lastSeenAt: max(lastSeenAt) })
      .from(errorSummaries)
      .where(and(eq(errorSummaries.workspaceId, workspaceId), ne(state, "unseen")))
      .groupBy(projectId),
  ]);
  return new Map(rows.map(({ projectId: id, ...counted }) => [id, counted]));
}

import { and, eq, inArray } from "drizzle-orm";
import { apiKeys, grants } from "./schema/index.ts";
import { asTenant, type DatabaseSettings } from "./transaction.ts";

/** The names of those among `ids` that are this workspace's keys or clients, revoked or not. */
export async function readCredentialNames(
  settings: DatabaseSettings,
  workspaceId: string,
  ids: string[],
): Promise<{ id: string; name: string | null }[]> {
  const [keys, clients] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({ id: apiKeys.id, name: apiKeys.name })
      .from(apiKeys)
      .where(and(eq(apiKeys.workspaceId, workspaceId), inArray(apiKeys.id, ids))),
    db
      .select({ id: grants.id, name: grants.clientName })
      .from(grants)
      .where(and(eq(grants.workspaceId, workspaceId), inArray(grants.id, ids))),
  ]);
  return [...keys, ...clients];
}

import { and, desc, eq, inArray, not, sql } from "drizzle-orm";
import { type Client, ClientMetadata } from "../core/oauth/client.ts";
import { oauthClients } from "./schema/index.ts";
import { asAccounts, type DatabaseSettings } from "./transaction.ts";

/** Anyone can register, so past this the oldest clients that no user has approved make room. */
export const MAX_UNAPPROVED_CLIENTS = 5_000;

export async function saveClient(settings: DatabaseSettings, { id, ...metadata }: Client): Promise<void> {
  const unapproved = not(oauthClients.approved);
  await asAccounts(settings, (db) => {
    const surplus = db
      .select({ id: oauthClients.id })
      .from(oauthClients)
      .where(unapproved)
      .orderBy(desc(oauthClients.savedAt))
      .offset(MAX_UNAPPROVED_CLIENTS);
    return [
      db
        .insert(oauthClients)
        .values({ id, metadata })
        .onConflictDoUpdate({ target: oauthClients.id, set: { metadata, savedAt: sql`now()` } }),
      db.delete(oauthClients).where(and(unapproved, inArray(oauthClients.id, surplus))),
    ];
  });
}

export async function findClient(
  settings: DatabaseSettings,
  id: string,
): Promise<{ client: Client; savedAt: Date } | undefined> {
  const [[row]] = await asAccounts(settings, (db) => [db.select().from(oauthClients).where(eq(oauthClients.id, id))]);
  return row && { client: { id, ...ClientMetadata.parse(row.metadata) }, savedAt: row.savedAt };
}

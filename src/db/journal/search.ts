import { and, desc, sql } from "drizzle-orm";
import type { Session } from "../../core/journal/rows.ts";
import { journalSessions } from "../schema/index.ts";
import { asTenant } from "../transaction.ts";
import { SESSION } from "./rows.ts";
import { fitting, type Journal, withEntries } from "./sessions.ts";

/** The project's sessions that share most with these words, of those with a fix that worked or a chain. */
export async function recallSessions(
  journal: Journal,
  projectId: string,
  words: string[],
  limit: number,
): Promise<Session[]> {
  const ofFixes = sql`from journal_fixes f where (f.workspace_id, f.session_id) = (journal_sessions.workspace_id, journal_sessions.id) and f.worked`;
  const text = sql`lower(concat_ws(' ', title, journal_sessions.description, error_message, error_type, tags, chain, (select string_agg(f.description, ' ') ${ofFixes})))`;
  const shared = sql`(select count(*) from jsonb_array_elements_text(${JSON.stringify(words)}::jsonb) word where strpos(${text}, word) > 0)`;
  const [rows] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    db
      .select(SESSION)
      .from(journalSessions)
      .where(
        and(fitting(journal, { projectId }), sql`(chain is not null or exists (select ${ofFixes})) and ${shared} > 0`),
      )
      .orderBy(desc(shared), desc(journalSessions.created_at))
      .limit(limit),
  ]);
  return Promise.all(rows.map((row) => withEntries(journal, row)));
}

import { bigint, customType, foreignKey, index, pgTable, primaryKey, smallint, text } from "drizzle-orm/pg-core";
import { journalSessions } from "./journal.ts";
import { inThisWorkspace, tenantPolicy } from "./policies.ts";

export const tsvector = customType<{ data: string }>({ dataType: () => "tsvector" });

/** What each session is found by. Its migration adds the functions that search it, and their owner's policy. */
export const journalWords = pgTable(
  "journal_words",
  {
    workspaceId: text("workspace_id").notNull(),
    session_id: text().notNull(),
    created_at: bigint({ mode: "number" }).notNull(),
    /** How many words of its error's message are among `words`. */
    error_words: smallint().notNull(),
    words: tsvector().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.session_id] }),
    foreignKey({
      name: "journal_words_session",
      columns: [table.workspaceId, table.session_id],
      foreignColumns: [journalSessions.workspaceId, journalSessions.id],
    }).onDelete("cascade"),
    index("journal_words_by_age").on(table.workspaceId, table.created_at, table.session_id),
    // Every search would have to read the whole of a pending list.
    index("journal_words_by_word").using("gin", table.words).with({ fastupdate: "off" }),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

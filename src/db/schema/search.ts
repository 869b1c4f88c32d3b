import { sql } from "drizzle-orm";
import {
  bigint,
  customType,
  foreignKey,
  index,
  integer,
  pgTable,
  smallint,
  text,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import { journalSessions } from "./journal.ts";
import { inThisWorkspace, tenantPolicy } from "./policies.ts";
import { errorSummaries } from "./summaries.ts";

const tsvector = customType<{ data: string }>({ dataType: () => "tsvector" });

/**
 * One row for each session and each error, with the words that find it. A row is deleted with what it describes.
 * Its migration adds the functions that search it, and their owner's policy.
 */
export const searchIndex = pgTable(
  "search_index",
  {
    workspace_id: text().notNull(),
    kind: text({ enum: ["session", "error"] }).notNull(),
    /** A session's id, or an error's project and signature with a space between. It breaks ties in every order. */
    id: text().notNull(),
    /** Null for an error. */
    session_id: text(),
    /** These two are null for a session. */
    project_id: text(),
    signature: text(),
    /** When a session was opened, or an error last seen. */
    listed_at: bigint({ mode: "number" }).notNull(),
    seen_count: integer().notNull().default(0),
    /** How many words of a session's error message are among `words`. */
    error_words: smallint().notNull().default(0),
    words: tsvector().notNull(),
  },
  ({ workspace_id, kind, id, session_id, project_id, signature, listed_at, seen_count, words }) => [
    foreignKey({
      name: "search_index_session",
      columns: [workspace_id, session_id],
      foreignColumns: [journalSessions.workspaceId, journalSessions.id],
    }).onDelete("cascade"),
    foreignKey({
      name: "search_index_error",
      columns: [workspace_id, project_id, signature],
      foreignColumns: [errorSummaries.workspaceId, errorSummaries.projectId, errorSummaries.signature],
    }).onDelete("cascade"),
    // Each B-tree is partial or led by the kind, so that a planner with no statistics cannot take one for another.
    uniqueIndex("search_index_by_session").on(workspace_id, session_id).where(sql`session_id is not null`),
    uniqueIndex("search_index_by_error").on(workspace_id, project_id, signature).where(sql`signature is not null`),
    index("search_index_by_age").on(kind, workspace_id, listed_at, id),
    index("search_index_by_count").on(workspace_id, seen_count, listed_at, id).where(sql`seen_count > 0`),
    // With fastupdate on, every search would read the whole list of pending entries.
    index("search_index_by_word").using("gin", words).with({ fastupdate: "off" }),
    tenantPolicy(inThisWorkspace(workspace_id)),
  ],
);

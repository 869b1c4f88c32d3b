import { sql } from "drizzle-orm";
import {
  bigint,
  customType,
  foreignKey,
  index,
  integer,
  pgTable,
  primaryKey,
  smallint,
  text,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import { MEMORY_STATES } from "../../core/memory/record.ts";
import { journalSessions } from "./journal.ts";
import { inThisWorkspace, tenantPolicy } from "./policies.ts";
import { workspaceId } from "./teams.ts";

// All of this is derived, for lists and charts, and none of it names a person. Times are in ms.

/** Each error as its project's object last held it. One that is gone stays as a blank row in the state `unseen`. */
export const errorSummaries = pgTable(
  "error_summaries",
  {
    workspaceId: workspaceId(),
    projectId: text("project_id").notNull(),
    signature: text("signature").notNull(),
    /** The object's latest event number when it read the record, so that a late write cannot undo a newer one. */
    seq: bigint("seq", { mode: "number" }).notNull(),
    state: text("state", { enum: MEMORY_STATES }).notNull(),
    headline: text("headline").notNull(),
    file: text("file"),
    seenCount: integer("seen_count").notNull(),
    firstSeenAt: bigint("first_seen_at", { mode: "number" }),
    lastSeenAt: bigint("last_seen_at", { mode: "number" }).notNull(),
    fixAt: bigint("fix_at", { mode: "number" }),
  },
  ({ workspaceId, projectId, signature }) => [
    primaryKey({ columns: [workspaceId, projectId, signature] }),
    tenantPolicy(inThisWorkspace(workspaceId)),
  ],
);

/** The projects in which every error has a summary, including those that an earlier release stored. */
export const summarisedProjects = pgTable(
  "summarised_projects",
  { workspaceId: workspaceId(), projectId: text("project_id").notNull() },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.projectId] }),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

/** Triggers on the summaries and the events keep these, all but `handovers`, equal to a count of those rows. */
export const dailyCounts = pgTable(
  "daily_counts",
  {
    workspaceId: workspaceId(),
    /** UTC days since 1970. */
    day: integer("day").notNull(),
    projectId: text("project_id").notNull(),
    /** Errors that were first seen that day, and those whose present fix was stored then. */
    errors: integer("errors").notNull().default(0),
    fixes: integer("fixes").notNull().default(0),
    /** `debug_error` answers, and those of them that memory gave. */
    answers: integer("answers").notNull().default(0),
    fromMemory: integer("from_memory").notNull().default(0),
    /** Answers that handed somebody a fix, which no other row records, and the time of the last batch of them. */
    handovers: integer("handovers").notNull().default(0),
    handoversUntil: bigint("handovers_until", { mode: "number" }).notNull().default(0),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.day, table.projectId] }),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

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

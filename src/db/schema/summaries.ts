import { bigint, integer, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { MEMORY_STATES } from "../../core/memory/record.ts";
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

/** Triggers on the summaries and the events keep these equal to a count of those rows. */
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
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.day, table.projectId] }),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

import { sql } from "drizzle-orm";
import { bigint, index, jsonb, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { ENGINES, OUTCOMES } from "../../core/memory/events.ts";
import { inThisWorkspace, tenantPolicy, timestamptz } from "./policies.ts";
import { workspaceId } from "./teams.ts";

// These tables are fed by separate outboxes, in no order between them, so none refers to another.

export const projects = pgTable(
  "projects",
  {
    workspaceId: workspaceId(),
    id: text("id").notNull(),
    name: text("name").notNull(),
    aliases: text("aliases").array().notNull(),
    linkedTo: text("linked_to"),
    /** The event that last changed the row, so that a late redelivery cannot undo a newer one. */
    seq: bigint("seq", { mode: "number" }).notNull(),
    createdAt: timestamptz("created_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspaceId, table.id] }), tenantPolicy(inThisWorkspace(table.workspaceId))],
);

/** A copy of the limits that a workspace's gate enforces, from which it can be rebuilt. */
export const workspaceLimits = pgTable(
  "workspace_limits",
  {
    workspaceId: workspaceId().primaryKey(),
    limits: jsonb("limits").notNull(),
    /** The event that last changed the row, so that a late redelivery cannot undo a newer one. */
    seq: bigint("seq", { mode: "number" }).notNull(),
  },
  (table) => [tenantPolicy(inThisWorkspace(table.workspaceId))],
);

/**
 * A workspace stores the sum of its rows here, which triggers keep. A writer adds to any row that is not locked, or
 * to a new one, so that no two wait for each other.
 */
export const storageUse = pgTable(
  "storage_use",
  {
    workspaceId: workspaceId(),
    id: uuid("id").notNull().defaultRandom(),
    bytes: bigint("bytes", { mode: "number" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspaceId, table.id] }), tenantPolicy(inThisWorkspace(table.workspaceId))],
);

/** What the indexes of CI's lists hold. A query uses one only if it repeats these words. */
export const CI_LISTS = {
  jobs: {
    where: sql`event ->> 'type' = 'ran'`,
    isDefault: sql`(event #> '{job,runs,-1,isDefault}')`,
    position: sql`(event #> '{job,runs,-1,position}')`,
  },
  failing: {
    where: sql`event #> '{ci,standing,failing}' is not null`,
    order: sql`(event #> '{ci,standing,failing,lastAt}')`,
  },
  flaky: {
    where: sql`event #> '{ci,standing,flaky}' is not null`,
    order: sql`(event #> '{ci,standing,flaky,at}')`,
  },
};

/** The source of truth: a project's memory is the fold of these, in order. */
export const memoryEvents = pgTable(
  "memory_events",
  {
    workspaceId: workspaceId(),
    projectId: text("project_id").notNull(),
    seq: bigint("seq", { mode: "number" }).notNull(),
    event: jsonb("event").notNull(),
    /** A column of its own, since row-level security keeps an index on the expression from being used. */
    signature: text("signature").generatedAlwaysAs(sql`event ->> 'signature'`),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.projectId, table.seq] }),
    index("memory_events_by_error").on(table.workspaceId, table.projectId, table.signature, table.seq),
    index("memory_events_proofs")
      .on(table.workspaceId, table.projectId, table.signature, table.seq)
      .where(sql`event ->> 'type' = 'observed'`),
    index("memory_events_of_ci")
      .on(table.workspaceId, table.projectId, table.signature, table.seq)
      .where(sql`event ->> 'type' in ('ran', 'tested')`),
    index("memory_events_jobs")
      .on(table.workspaceId, table.projectId, CI_LISTS.jobs.isDefault, CI_LISTS.jobs.position)
      .where(CI_LISTS.jobs.where),
    index("memory_events_failing").on(table.workspaceId, CI_LISTS.failing.order).where(CI_LISTS.failing.where),
    index("memory_events_flaky").on(table.workspaceId, CI_LISTS.flaky.order).where(CI_LISTS.flaky.where),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

export const debugLogs = pgTable(
  "debug_logs",
  {
    workspaceId: workspaceId(),
    id: text("id").notNull(),
    projectId: text("project_id").notNull(),
    seq: bigint("seq", { mode: "number" }).notNull(),
    userId: text("user_id").notNull(),
    signature: text("signature").notNull(),
    headline: text("headline").notNull(),
    language: text("language"),
    engine: text("engine", { enum: ENGINES }).notNull(),
    filesRead: text("files_read").array().notNull(),
    createdAt: timestamptz("created_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.id] }),
    index("debug_logs_by_error").on(table.workspaceId, table.projectId, table.signature, table.createdAt),
    index("debug_logs_by_age").on(table.workspaceId, table.createdAt, table.id),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

export const outcomes = pgTable(
  "outcomes",
  {
    workspaceId: workspaceId(),
    logId: text("log_id").notNull(),
    projectId: text("project_id").notNull(),
    seq: bigint("seq", { mode: "number" }).notNull(),
    userId: text("user_id").notNull(),
    result: text("result", { enum: OUTCOMES }).notNull(),
    toolFeedback: text("tool_feedback"),
    createdAt: timestamptz("created_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.logId, table.seq] }),
    index("outcomes_by_project").on(table.workspaceId, table.projectId),
    index("outcomes_with_feedback").on(table.workspaceId, table.createdAt).where(sql`tool_feedback is not null`),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

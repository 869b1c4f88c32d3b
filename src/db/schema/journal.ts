import { bigint, boolean, foreignKey, index, integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { type Chain, STATUSES } from "../../core/journal/rows.ts";
import { inThisWorkspace, tenantPolicy } from "./policies.ts";
import { workspaceId } from "./teams.ts";

// A row here has the field names that the journal's tools answer with.

const milliseconds = () => bigint({ mode: "number" });

export const journalSessions = pgTable(
  "journal_sessions",
  {
    workspaceId: workspaceId(),
    id: text().notNull(),
    project_id: text().notNull(),
    signature: text(),
    author: text().notNull(),
    title: text().notNull(),
    description: text(),
    error_message: text(),
    error_type: text(),
    stack_trace: text(),
    environment: text(),
    language: text(),
    framework: text(),
    tags: jsonb().$type<string[]>().notNull(),
    chain: jsonb().$type<Chain>(),
    status: text({ enum: STATUSES }).notNull(),
    created_at: milliseconds().notNull(),
    updated_at: milliseconds().notNull(),
    closed_at: milliseconds(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.id] }),
    index("journal_sessions_by_age").on(table.workspaceId, table.created_at, table.id),
    // It does not start with the workspace, or a planner with no statistics could prefer it to the primary key.
    index("journal_sessions_by_error").on(table.project_id, table.signature),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

const entryColumns = () => ({
  workspaceId: workspaceId(),
  id: text().notNull(),
  session_id: text().notNull(),
  author: text().notNull(),
});
const session = [journalSessions.workspaceId, journalSessions.id] as const;

export const journalFixes = pgTable(
  "journal_fixes",
  {
    ...entryColumns(),
    description: text().notNull(),
    code_snippet: text(),
    worked: boolean().notNull(),
    notes: text(),
    created_at: milliseconds().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.id] }),
    foreignKey({
      name: "journal_fixes_session",
      columns: [table.workspaceId, table.session_id],
      foreignColumns: [...session],
    }).onDelete("cascade"),
    index("journal_fixes_by_session").on(table.workspaceId, table.session_id, table.created_at),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

export const journalCommands = pgTable(
  "journal_commands",
  {
    ...entryColumns(),
    command: text().notNull(),
    output: text(),
    exit_code: bigint({ mode: "number" }),
    ran_at: milliseconds().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.id] }),
    foreignKey({
      name: "journal_commands_session",
      columns: [table.workspaceId, table.session_id],
      foreignColumns: [...session],
    }).onDelete("cascade"),
    index("journal_commands_by_session").on(table.workspaceId, table.session_id, table.ran_at),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

export const journalPresets = pgTable(
  "journal_presets",
  {
    workspaceId: workspaceId(),
    name: text().notNull(),
    query: text().notNull(),
    language: text(),
    framework: text(),
    status: text({ enum: STATUSES }),
    limit: integer().notNull(),
    created_at: milliseconds().notNull(),
    updated_at: milliseconds().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.name] }),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

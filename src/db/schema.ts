import { type SQL, sql } from "drizzle-orm";
import {
  type AnyPgColumn,
  bigint,
  check,
  foreignKey,
  index,
  jsonb,
  type PgPolicy,
  pgPolicy,
  pgRole,
  pgTable,
  primaryKey,
  text,
  timestamp,
} from "drizzle-orm/pg-core";
import { ENGINES, OUTCOMES } from "../core/memory/events.ts";
import { SCOPES, WORKSPACE_KINDS } from "../core/principal.ts";

// drizzle-kit cannot write FORCE ROW LEVEL SECURITY or GRANT: a new table needs a custom migration for both.

/** Sees the rows of the one workspace that its transaction names. */
export const tenantRole = pgRole("dejabug_tenant").existing();
/** Sees who belongs where, across workspaces, and nothing that they stored. */
export const accountsRole = pgRole("dejabug_accounts").existing();

export const WORKSPACE_SETTING = "dejabug.workspace_id";

const inThisWorkspace = (column: AnyPgColumn): SQL =>
  sql`${column} = current_setting(${sql.raw(`'${WORKSPACE_SETTING}'`)}, true)`;
const tenantPolicy = (visible: SQL): PgPolicy => pgPolicy("tenant", { to: tenantRole, using: visible });
const accountsPolicy = (): PgPolicy => pgPolicy("accounts", { to: accountsRole, using: sql`true` });

const moment = { withTimezone: true } as const;

export const users = pgTable(
  "users",
  {
    id: text("id").primaryKey(),
    email: text("email").notNull().unique(),
    createdAt: timestamp("created_at", moment).notNull().defaultNow(),
  },
  // The subquery is itself held to this workspace's memberships.
  (table) => [tenantPolicy(sql`exists (select from memberships where user_id = ${table.id})`), accountsPolicy()],
);

export const workspaces = pgTable(
  "workspaces",
  {
    id: text("id").primaryKey(),
    kind: text("kind", { enum: WORKSPACE_KINDS }).notNull(),
    slug: text("slug").unique(),
    ownerId: text("owner_id")
      .unique()
      .references(() => users.id, { onDelete: "cascade" }),
    createdAt: timestamp("created_at", moment).notNull().defaultNow(),
  },
  (table) => [
    check(
      "team_has_slug_private_has_owner",
      sql`(${table.kind} = 'team') = (${table.slug} is not null) and (${table.kind} = 'private') = (${table.ownerId} is not null)`,
    ),
    tenantPolicy(inThisWorkspace(table.id)),
    accountsPolicy(),
  ],
);

const workspaceId = () =>
  text("workspace_id")
    .notNull()
    .references(() => workspaces.id, { onDelete: "cascade" });

export const memberships = pgTable(
  "memberships",
  {
    workspaceId: workspaceId(),
    userId: text("user_id")
      .notNull()
      .references(() => users.id, { onDelete: "cascade" }),
    role: text("role", { enum: ["owner", "member"] }).notNull(),
    createdAt: timestamp("created_at", moment).notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.userId] }),
    index("memberships_by_user").on(table.userId),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
    accountsPolicy(),
  ],
);

export const apiKeys = pgTable(
  "api_keys",
  {
    id: text("id").primaryKey(),
    workspaceId: text("workspace_id").notNull(),
    userId: text("user_id").notNull(),
    hash: text("hash").notNull().unique(),
    scopes: text("scopes", { enum: SCOPES }).array().notNull(),
    createdAt: timestamp("created_at", moment).notNull().defaultNow(),
    revokedAt: timestamp("revoked_at", moment),
  },
  (table) => [
    foreignKey({
      name: "api_keys_membership_fk",
      columns: [table.workspaceId, table.userId],
      foreignColumns: [memberships.workspaceId, memberships.userId],
    }).onDelete("cascade"),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
    accountsPolicy(),
  ],
);

// The tables below are fed by separate outboxes, in no order between them, so none refers to another.

export const projects = pgTable(
  "projects",
  {
    workspaceId: workspaceId(),
    id: text("id").notNull(),
    name: text("name").notNull(),
    aliases: text("aliases").array().notNull(),
    /** The event that last changed the row, so that a late redelivery cannot undo a newer one. */
    seq: bigint("seq", { mode: "number" }).notNull(),
    createdAt: timestamp("created_at", moment).notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspaceId, table.id] }), tenantPolicy(inThisWorkspace(table.workspaceId))],
);

/** The record: a project's memory is the fold of these, in order. */
export const memoryEvents = pgTable(
  "memory_events",
  {
    workspaceId: workspaceId(),
    projectId: text("project_id").notNull(),
    seq: bigint("seq", { mode: "number" }).notNull(),
    event: jsonb("event").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.projectId, table.seq] }),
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
    createdAt: timestamp("created_at", moment).notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.id] }),
    index("debug_logs_by_error").on(table.workspaceId, table.projectId, table.signature),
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
    createdAt: timestamp("created_at", moment).notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.logId, table.seq] }),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
  ],
);

import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  check,
  index,
  integer,
  pgTable,
  primaryKey,
  text,
  unique,
  uniqueIndex,
} from "drizzle-orm/pg-core";
import { AUDIT_ACTIONS } from "../../core/accounts/audit.ts";
import { ROLES, WORKSPACE_KINDS } from "../../core/principal.ts";
import { accountsPolicy, inThisWorkspace, tenantPolicy, timestamptz } from "./policies.ts";

export const users = pgTable(
  "users",
  {
    id: text("id").primaryKey(),
    /** Anybody can claim an address, so any number of accounts may have it, of which at most one is verified. */
    email: text("email").notNull(),
    /** The operator or a provider vouched for the address. The gateway sends no mail, so it cannot check one itself. */
    emailVerified: boolean("email_verified").notNull().default(true),
    /** Goes up when the user is signed out everywhere, which also ends a sign-in that is under way. */
    epoch: integer("epoch").notNull().default(0),
    /** When every way in was last ended. A `dejabug login` from before then cannot ask for a password link. */
    clearedAt: timestamptz("cleared_at"),
    /** The ids of teams that the user has left. An audit trail has only the address, which others may share. */
    formerTeams: text("former_teams").array().notNull().default(sql`'{}'`),
    createdAt: timestamptz("created_at").notNull().defaultNow(),
  },
  (table) => [
    index("users_by_email").on(table.email),
    uniqueIndex("one_verified_account_each").on(table.email).where(sql`${table.emailVerified}`),
    // The subquery is itself limited to this workspace's memberships.
    tenantPolicy(sql`exists (select from memberships where user_id = ${table.id})`),
    accountsPolicy(),
  ],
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
    /** Counts changes to members and invitations, so that one decided on an older roster is refused. */
    revision: integer("revision").notNull().default(0),
    /** Set once its deletion has begun: the id of the user who deletes it, alone or with their account. */
    deletedWith: text("deleted_with"),
    /** The name that a team had until then. It is free for a new team at once. */
    formerSlug: text("former_slug"),
    /** The id of the user who made a team, whoever owns it now. Their teams share a storage limit. Null for the operator's. */
    createdBy: text("created_by"),
    createdAt: timestamptz("created_at").notNull().defaultNow(),
  },
  (table) => [
    check(
      "team_has_slug_private_has_owner",
      sql`(${table.kind} = 'team') = (${table.slug} is not null) and (${table.kind} = 'private') = (${table.ownerId} is not null)`,
    ),
    index("workspaces_by_creator").on(table.createdBy),
    tenantPolicy(inThisWorkspace(table.id)),
    accountsPolicy(),
  ],
);

export const userId = () =>
  text("user_id")
    .notNull()
    .references(() => users.id, { onDelete: "cascade" });

export const workspaceId = () =>
  text("workspace_id")
    .notNull()
    .references(() => workspaces.id, { onDelete: "cascade" });

export const memberships = pgTable(
  "memberships",
  {
    workspaceId: workspaceId(),
    userId: userId(),
    role: text("role", { enum: ROLES }).notNull(),
    createdAt: timestamptz("created_at").notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.userId] }),
    index("memberships_by_user").on(table.userId),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
    accountsPolicy(),
  ],
);

export const invitations = pgTable(
  "invitations",
  {
    hash: text("hash").primaryKey(),
    workspaceId: workspaceId(),
    email: text("email").notNull(),
    role: text("role", { enum: ROLES }).notNull(),
    invitedBy: text("invited_by")
      .notNull()
      .references(() => users.id, { onDelete: "cascade" }),
    expiresAt: timestamptz("expires_at").notNull(),
  },
  (table) => [
    unique("one_invitation_each").on(table.email, table.workspaceId),
    index("invitations_by_team").on(table.workspaceId),
    accountsPolicy(),
  ],
);

export const auditEvents = pgTable(
  "audit_events",
  {
    seq: bigint("seq", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    workspaceId: workspaceId(),
    actor: text("actor").notNull(),
    action: text("action", { enum: AUDIT_ACTIONS }).notNull(),
    subject: text("subject").notNull(),
    detail: text("detail"),
    createdAt: timestamptz("created_at").notNull().defaultNow(),
  },
  (table) => [
    index("audit_events_by_workspace").on(table.workspaceId, table.seq),
    index("audit_events_by_actor").on(table.actor),
    index("audit_events_by_subject").on(table.subject),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
    accountsPolicy(),
  ],
);

/** A deleted project or user. Triggers read these, so that a late write brings neither back. */
export const tombstones = pgTable(
  "tombstones",
  {
    workspaceId: workspaceId(),
    id: text("id").notNull(),
    /** For a user: the hash of their address, and the name that replaces the address. */
    addressHash: text("address_hash"),
    label: text("label"),
    /** The last event that has been searched for that address. */
    afterProject: text("after_project").notNull().default(""),
    afterSeq: bigint("after_seq", { mode: "number" }).notNull().default(0),
    createdAt: timestamptz("created_at").notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.id] }),
    index("tombstones_by_id").on(table.id),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
    accountsPolicy(),
  ],
);

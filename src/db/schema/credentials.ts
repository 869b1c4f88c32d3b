import { sql } from "drizzle-orm";
import {
  type AnyPgColumn,
  boolean,
  type ForeignKeyBuilder,
  foreignKey,
  index,
  integer,
  jsonb,
  pgTable,
  primaryKey,
  text,
} from "drizzle-orm/pg-core";
import { ALL_SCOPES } from "../../core/principal.ts";
import { accountsPolicy, inThisWorkspace, tenantPolicy, timestamptz } from "./policies.ts";
import { memberships, userId } from "./teams.ts";

const scopes = () => text("scopes", { enum: ALL_SCOPES }).array().notNull();

/** A credential is deleted with its membership, so joining again brings none back. */
const membershipForeignKey = (
  name: string,
  table: { workspaceId: AnyPgColumn; userId: AnyPgColumn },
): ForeignKeyBuilder =>
  foreignKey({
    name,
    columns: [table.workspaceId, table.userId],
    foreignColumns: [memberships.workspaceId, memberships.userId],
  }).onDelete("cascade");

export const apiKeys = pgTable(
  "api_keys",
  {
    id: text("id").primaryKey(),
    workspaceId: text("workspace_id").notNull(),
    userId: text("user_id").notNull(),
    hash: text("hash").notNull().unique(),
    scopes: scopes(),
    name: text("name"),
    /** The `dejabug login` that the key was made for, and that it ends with. */
    grantId: text("grant_id").references(() => grants.id, { onDelete: "cascade" }),
    createdAt: timestamptz("created_at").notNull().defaultNow(),
    expiresAt: timestamptz("expires_at"),
    revokedAt: timestamptz("revoked_at"),
  },
  (table) => [
    membershipForeignKey("api_keys_membership_fk", table),
    index("api_keys_by_member").on(table.userId, table.workspaceId),
    index("api_keys_by_grant").on(table.grantId),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
    accountsPolicy(),
  ],
);

/** One consent: a client may act for a user in a workspace. */
export const grants = pgTable(
  "grants",
  {
    id: text("id").primaryKey(),
    workspaceId: text("workspace_id").notNull(),
    userId: text("user_id").notNull(),
    clientId: text("client_id").notNull(),
    clientName: text("client_name").notNull(),
    scopes: scopes(),
    resource: text("resource").notNull(),
    /** The authorization code, and what its redeemer must match. The device grant has none. */
    codeHash: text("code_hash").unique(),
    codeChallenge: text("code_challenge"),
    redirectUri: text("redirect_uri"),
    /** Which refresh token is current, or 0 until the first is collected. */
    generation: integer("generation").notNull().default(0),
    rotatedAt: timestamptz("rotated_at").notNull().defaultNow(),
    createdAt: timestamptz("created_at").notNull().defaultNow(),
    revokedAt: timestamptz("revoked_at"),
  },
  (table) => [
    membershipForeignKey("grants_membership_fk", table),
    index("grants_by_member").on(table.userId, table.workspaceId),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
    accountsPolicy(),
  ],
);

export const oauthClients = pgTable(
  "oauth_clients",
  {
    id: text("id").primaryKey(),
    metadata: jsonb("metadata").notNull(),
    savedAt: timestamptz("saved_at").notNull().defaultNow(),
    /** Anyone can register a client, so only one that a user has approved is kept for good. */
    approved: boolean("approved").notNull().default(false),
  },
  (table) => [index("unapproved_clients").on(table.savedAt).where(sql`not ${table.approved}`), accountsPolicy()],
);

export const deviceCodes = pgTable(
  "device_codes",
  {
    hash: text("hash").primaryKey(),
    userCode: text("user_code").notNull().unique(),
    clientId: text("client_id").notNull(),
    deviceName: text("device_name"),
    scopes: scopes(),
    resource: text("resource").notNull(),
    answer: text("answer", { enum: ["approved", "denied"] }),
    grantId: text("grant_id"),
    polledAt: timestamptz("polled_at"),
    expiresAt: timestamptz("expires_at").notNull(),
  },
  (table) => [index("device_codes_by_age").on(table.expiresAt), accountsPolicy()],
);

// None of the tables below has a tenant policy: a workspace's queries cannot read them at all.

export const passwords = pgTable(
  "passwords",
  {
    userId: userId().primaryKey(),
    hash: text("hash").notNull(),
    /** HMACs of the browsers and network addresses that have signed in, newest first. */
    knownSources: text("known_sources").array().notNull().default(sql`'{}'`),
  },
  () => [accountsPolicy()],
);

export const passwordLinks = pgTable(
  "password_links",
  {
    userId: userId(),
    /** Who asked for it. A `claim` is the operator's, for the owner of an address whose account is not verified. */
    kind: text("kind", { enum: ["operator", "claim", "user"] })
      .notNull()
      .default("operator"),
    hash: text("hash").notNull().unique(),
    expiresAt: timestamptz("expires_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.userId, table.kind] }), accountsPolicy()],
);

export const identities = pgTable(
  "identities",
  { issuer: text("issuer").notNull(), subject: text("subject").notNull(), userId: userId() },
  (table) => [
    primaryKey({ columns: [table.issuer, table.subject] }),
    index("identities_by_user").on(table.userId),
    accountsPolicy(),
  ],
);

export const sessions = pgTable(
  "sessions",
  {
    hash: text("hash").primaryKey(),
    userId: userId(),
    epoch: integer("epoch").notNull(),
    expiresAt: timestamptz("expires_at").notNull(),
  },
  (table) => [index("sessions_by_user").on(table.userId), accountsPolicy()],
);

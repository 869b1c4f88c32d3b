import { index, integer, pgTable, primaryKey, text, timestamp } from "drizzle-orm/pg-core";
import { accountsPolicy, withTimezone } from "./policies.ts";
import { userId } from "./teams.ts";

// None of these has a tenant policy: a workspace's queries cannot read them at all.

export const passwords = pgTable("passwords", { userId: userId().primaryKey(), hash: text("hash").notNull() }, () => [
  accountsPolicy(),
]);

export const passwordLinks = pgTable(
  "password_links",
  {
    userId: userId().primaryKey(),
    hash: text("hash").notNull().unique(),
    expiresAt: timestamp("expires_at", withTimezone).notNull(),
  },
  () => [accountsPolicy()],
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
    expiresAt: timestamp("expires_at", withTimezone).notNull(),
  },
  (table) => [index("sessions_by_user").on(table.userId), accountsPolicy()],
);

import { bigint, index, pgTable, primaryKey, text, timestamp } from "drizzle-orm/pg-core";
import { accountsPolicy, inThisWorkspace, tenantPolicy, withTimezone } from "./policies.ts";
import { workspaceId } from "./teams.ts";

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
    createdAt: timestamp("created_at", withTimezone).notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.id] }),
    index("tombstones_by_id").on(table.id),
    tenantPolicy(inThisWorkspace(table.workspaceId)),
    accountsPolicy(),
  ],
);

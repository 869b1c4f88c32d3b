import { bigint, jsonb, pgTable } from "drizzle-orm/pg-core";
import { inThisWorkspace, tenantPolicy } from "./policies.ts";
import { workspaceId } from "./teams.ts";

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

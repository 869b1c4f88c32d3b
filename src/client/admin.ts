import * as z from "zod";
import { type LimitChanges, LimitUsage, StorageUsage } from "../core/limits.ts";
import type { Gateway } from "./gateway.ts";
import { callGateway } from "./http.ts";

const NewKey = z.object({
  api_key: z.string(),
  key_id: z.string(),
  email: z.string(),
  email_verified: z.boolean(),
  /** When a new account was made: the ids of others that have its address. */
  unverified_accounts: z.array(z.string()).default([]),
  workspace: z.string(),
  team_owners: z.array(z.string()).optional(),
});
type NewKey = z.infer<typeof NewKey>;

const Owner = NewKey.extend({ password_url: z.string() });
export type Owner = z.infer<typeof Owner>;

const Limits = z.object({ workspace: z.string(), limits: z.array(LimitUsage), storage: StorageUsage });
type Limits = z.infer<typeof Limits>;

export interface NewUser {
  email: string;
  team?: string | undefined;
  scopes?: string[] | undefined;
  vouch?: boolean | undefined;
}

export function addUser(gateway: Gateway, user: NewUser): Promise<NewKey> {
  return callGateway(gateway, "/admin/users", NewKey, user);
}

/** `workspace` is a team's slug or a user's address. With no changes, it only reads. */
export function changeLimits(gateway: Gateway, workspace: string, limits: LimitChanges = {}): Promise<Limits> {
  return callGateway(gateway, "/admin/limits", Limits, { workspace, limits });
}

/** Null when the gateway has users already. */
export async function addOwner(gateway: Gateway, email: string): Promise<Owner | null> {
  return (await callGateway(gateway, "/admin/owner", z.object({ owner: Owner.nullable() }), { email })).owner;
}

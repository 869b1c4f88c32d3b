import * as z from "zod";
import type { Gateway } from "./account.ts";
import { callGateway } from "./http.ts";

const NewKey = z.object({ api_key: z.string(), key_id: z.string(), email: z.string(), workspace: z.string() });
export type NewKey = z.infer<typeof NewKey>;

export interface NewUser {
  email: string;
  team?: string | undefined;
  scopes?: string[] | undefined;
}

export function addUser(gateway: Gateway, user: NewUser): Promise<NewKey> {
  return callGateway(gateway, "/admin/users", NewKey, user);
}

/** Null when the gateway has users already. */
export async function addOwner(gateway: Gateway, email: string): Promise<NewKey | null> {
  return (await callGateway(gateway, "/admin/owner", z.object({ owner: NewKey.nullable() }), { email })).owner;
}

import * as z from "zod";

/** What an agent's credential may hold. */
export const SCOPES = ["memory:read", "memory:write", "relay"] as const;
/** Manages a user's teams, keys and clients. Only `dejabug login` is given it, so no agent ever holds it. */
export const ACCOUNT_SCOPE = "account";
export const ALL_SCOPES = [...SCOPES, ACCOUNT_SCOPE] as const;
export type Scope = (typeof ALL_SCOPES)[number];

/** What a new key is asked to hold: all that an agent may, unless some are named. */
export const KeyScopes = z
  .array(z.enum(SCOPES))
  .min(1)
  .default([...SCOPES]);

/** Highest first. */
export const ROLES = ["owner", "admin", "member", "viewer"] as const;
export type Role = (typeof ROLES)[number];

export const WORKSPACE_KINDS = ["private", "team"] as const;
export { PRIVATE } from "./accounts/private.ts";

export const Person = z.object({ id: z.string(), email: z.string() });
export type Person = z.infer<typeof Person>;

export const Workspace = z.object({ id: z.string(), name: z.string(), kind: z.enum(WORKSPACE_KINDS) });
export type Workspace = z.infer<typeof Workspace>;

/** An account. */
export interface User extends Person {
  emailVerified: boolean;
  /** Goes up when the user is signed out everywhere. A browser's session holds only for the epoch in which it began. */
  epoch: number;
}

/** One of a user's workspaces, with their role in it. */
export interface UserWorkspace extends Workspace {
  role: Role;
}

/** Whom a credential speaks for: one user in one workspace. Nothing else ever picks the tenant. */
export const Principal = z.object({
  /** A key's id, or an OAuth grant's. */
  credentialId: z.string(),
  user: Person,
  workspace: Workspace,
  role: z.enum(ROLES),
  /** Already narrowed to what the role allows. */
  scopes: z.array(z.enum(ALL_SCOPES)),
  expiresAt: z.number().optional(),
});
export type Principal = z.infer<typeof Principal>;

export function roleAllows(role: Role, scope: Scope): boolean {
  return role !== "viewer" || scope === "memory:read";
}

export function hasExpired({ expiresAt }: Principal, now: number): boolean {
  return expiresAt !== undefined && expiresAt <= now;
}

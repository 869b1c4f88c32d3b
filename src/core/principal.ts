import * as z from "zod";

export const SCOPES = ["memory:read", "memory:write", "relay"] as const;
export type Scope = (typeof SCOPES)[number];

export const WORKSPACE_KINDS = ["private", "team"] as const;

export const Person = z.object({ id: z.string(), email: z.string() });
export type Person = z.infer<typeof Person>;

/** Whom a credential speaks for: one user in one workspace. Nothing else ever picks the tenant. */
export const Principal = z.object({
  credentialId: z.string(),
  user: Person,
  workspace: z.object({ id: z.string(), name: z.string(), kind: z.enum(WORKSPACE_KINDS) }),
  scopes: z.array(z.enum(SCOPES)),
});
export type Principal = z.infer<typeof Principal>;

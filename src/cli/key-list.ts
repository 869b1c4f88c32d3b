import * as z from "zod";
import { PRIVATE } from "../core/principal.ts";
import { formatTable } from "./terminal.ts";

export const KeyList = z.object({
  keys: z.array(
    z.object({
      id: z.string(),
      name: z.string().nullable(),
      email: z.string(),
      team: z.string().nullable(),
      scopes: z.array(z.string()),
      created_at: z.string(),
      expires_at: z.string().nullable(),
      revoked_at: z.string().nullable(),
    }),
  ),
});

export function formatKeyTable({ keys }: z.infer<typeof KeyList>): string {
  const rows = keys.map((key) => ({
    id: key.id,
    name: key.name ?? "",
    email: key.email,
    workspace: key.team ?? PRIVATE,
    scopes: key.scopes.join(","),
    created: key.created_at.slice(0, 10),
    expires: key.expires_at?.slice(0, 10) ?? "",
    revoked: key.revoked_at?.slice(0, 10) ?? "",
  }));
  return formatTable(rows) || "There are no keys.";
}

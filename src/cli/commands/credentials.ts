import * as z from "zod";
import { callAccount } from "../../client/login.ts";
import { PRIVATE } from "../../core/principal.ts";
import { type Format, formatTable, oneLine, print } from "../terminal.ts";

const Key = z.object({
  id: z.string(),
  name: z.string().nullable(),
  email: z.string(),
  team: z.string().nullable(),
  scopes: z.array(z.string()),
  created_at: z.string(),
  expires_at: z.string().nullable(),
  revoked_at: z.string().nullable(),
});
export const KeyList = z.object({ keys: z.array(Key) });

interface KeyOptions extends Format {
  team?: string;
  name?: string;
  scopes?: string[];
  /** Seconds, where 0 is never. */
  expires: number;
}

const NewKey = z.object({
  api_key: z.string(),
  key_id: z.string(),
  email: z.string(),
  workspace: z.string(),
  scopes: z.array(z.string()),
  expires_at: z.string().nullable(),
});
const Client = z.object({
  id: z.string(),
  client: z.string(),
  email: z.string(),
  workspace: z.string(),
  scopes: z.array(z.string()),
  created_at: z.string(),
  refreshed_at: z.string(),
});
const Clients = z.object({ clients: z.array(Client) });
const AuditEntry = z.object({
  seq: z.number(),
  at: z.string(),
  actor: z.string(),
  action: z.string(),
  subject: z.string(),
  detail: z.string().nullable(),
  subject_name: z.string().nullable(),
  detail_name: z.string().nullable(),
});
const Trail = z.object({ entries: z.array(AuditEntry), more: z.boolean() });

export async function createKey({ team, name, scopes, expires, ...format }: KeyOptions): Promise<void> {
  const key = await callAccount("/keys", NewKey, { workspace: team, name, scopes, expires_in: expires || undefined });
  const life = key.expires_at ? `until ${key.expires_at.slice(0, 10)}` : "with no expiry";
  const terms = `${key.key_id} is for the ${key.workspace} workspace, ${life}. It is shown only now:`;
  print(format, key, `${oneLine(terms)}\n${oneLine(key.api_key)}`);
}

export async function listKeys(options: Format & { team?: string }): Promise<void> {
  const answer = await callAccount(`/keys?${new URLSearchParams({ workspace: options.team ?? "" })}`, KeyList);
  print(options, answer, formatKeyTable(answer));
}

export async function listClients(options: Format & { team?: string }): Promise<void> {
  const answer = await callAccount(`/clients?${new URLSearchParams({ workspace: options.team ?? "" })}`, Clients);
  const rows = answer.clients.map(({ created_at, refreshed_at, ...client }) => ({
    ...client,
    scopes: client.scopes.join(","),
    connected: created_at.slice(0, 10),
    refreshed: refreshed_at.slice(0, 10),
  }));
  print(options, answer, formatTable(rows) || "No client is connected.");
}

export async function revoke(kind: "keys" | "clients", id: string, options: Format): Promise<void> {
  const answer = await callAccount(`/${kind}/revoke`, z.object({ revoked: z.string() }), { id });
  print(options, answer, oneLine(`${answer.revoked} is revoked. It stops working within 5 seconds.`));
}

export async function audit(options: Format & { team?: string; before?: string }): Promise<void> {
  const query = new URLSearchParams({ workspace: options.team ?? "", before: options.before ?? "" });
  const answer = await callAccount(`/audit?${query}`, Trail);
  const rows = answer.entries.map(({ at, actor, action, ...entry }) => {
    const utc = at.slice(0, 16).replace("T", " ");
    const [subject, detail] = [entry.subject_name ?? entry.subject, entry.detail_name ?? entry.detail ?? ""];
    return { utc, actor, action, subject, detail: detail === subject ? "" : detail };
  });
  const more = answer.more ? `\nFor older entries, add --before ${answer.entries.at(-1)?.seq}.` : "";
  print(options, answer, (formatTable(rows) || "Nothing has happened here yet.") + more);
}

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

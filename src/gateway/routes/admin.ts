import { type Context, Hono } from "hono";
import * as z from "zod";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { Failure } from "../../core/failure.ts";
import { newId } from "../../core/ids.ts";
import { SCOPES } from "../../core/principal.ts";
import { ensureMember, hasUsers, listMemberships, listWorkspaceIds } from "../../db/accounts.ts";
import { findKey, insertKey, listKeys, markRevoked, type StoredKey } from "../../db/api-keys.ts";
import { hashKey, mintKey } from "../auth/api-key.ts";
import { principalOf } from "../auth/authenticate.ts";
import type { AppEnv, Env } from "../env.ts";
import { parseArguments } from "../parse-arguments.ts";
import { readJson } from "../request-body.ts";

const NewUser = z.strictObject({
  email: z
    .string()
    .trim()
    .toLowerCase()
    .max(254)
    .regex(/^[^\s@\p{C}]+@[^\s@\p{C}]+$/u, "expected an address like dev@example.com"),
  team: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[a-z0-9][a-z0-9_-]{0,62}$/, "expected up to 63 letters, digits, hyphens or underscores")
    .refine((slug) => slug !== "private", "that name is kept for each user's own workspace")
    .optional(),
  scopes: z
    .array(z.enum(SCOPES))
    .min(1)
    .default([...SCOPES]),
});

const Revocation = z.strictObject({
  key: z.string().regex(/^(?:key|djb)_\w{1,100}$/, "expected a key, or a key's id"),
});
const OutboxQuery = z.strictObject({ retry: z.boolean().default(false) });

export const admin = new Hono<AppEnv>();

admin.get("/users", async (c) => c.json({ users: await listMemberships(c.env) }));
admin.get("/keys", async (c) => c.json({ keys: await listKeys(c.env) }));

admin.post("/users", async (c) => c.json(await addUser(c.env, await bodyOf(c, NewUser))));

/** As `/users`, but only on a gateway that has nobody yet. */
admin.post("/owner", async (c) => {
  const owner = await bodyOf(c, NewUser);
  return c.json({ owner: (await hasUsers(c.env)) ? null : await addUser(c.env, owner) });
});

admin.post("/revoke-key", async (c) => {
  const { key } = await bodyOf(c, Revocation);
  const { id, workspaceId, userId } = await keyToRevoke(c.env, key);
  const tenant = new Tenant(c.env, workspaceId);
  await tenant.gate((gate) => gate.revoke(id));
  await tenant.hub(userId, (hub) => hub.disconnect(id));
  await markRevoked(c.env, id).catch((cause: unknown) => {
    throw new Failure(
      "unavailable",
      `${id} is stopped, but Postgres could not record that. Run this again when it is back.`,
      { cause },
    );
  });
  return c.json({ revoked: id });
});

admin.post("/outbox", async (c) => {
  const { retry } = await bodyOf(c, OutboxQuery);
  const backlogs = [];
  for (const workspace of await listWorkspaceIds(c.env)) {
    const tenant = new Tenant(c.env, workspace);
    backlogs.push({ workspace, project: null, ...(await tenant.gate((gate) => gate.backlog(retry))) });
    for (const { id } of await tenant.gate((gate) => gate.listProjects())) {
      backlogs.push({ workspace, project: id, ...(await tenant.memory(id, (memory) => memory.backlog(retry))) });
    }
  }
  return c.json({ backlogs: backlogs.filter(({ waiting, parked }) => waiting + parked > 0) });
});

/** A key that works while Postgres is down must be revocable then too, so the gate is asked first. */
async function keyToRevoke(env: Env, keyOrId: string): Promise<Pick<StoredKey, "id" | "workspaceId" | "userId">> {
  const live = await principalOf(env, keyOrId);
  if (live) return { id: live.credentialId, workspaceId: live.workspace.id, userId: live.user.id };
  const stored = await findKey(env, keyOrId.startsWith("key_") ? keyOrId : hashKey(keyOrId));
  if (!stored) throw new Failure("not_found", "There is no such key. `dejabug admin keys` lists them.");
  return stored;
}

async function addUser(env: Env, { email, team, scopes }: z.infer<typeof NewUser>): Promise<Record<string, string>> {
  const { user, workspaceId } = await ensureMember(env, email, team);
  const key = mintKey(env.DEJABUG_SECRET, workspaceId);
  const id = newId("key");
  await insertKey(env, { id, workspaceId, userId: user.id, hash: hashKey(key), scopes });
  // Using it once teaches the gate, so the key works even if Postgres is down when its owner first tries it.
  await principalOf(env, key);
  return { api_key: key, key_id: id, email, workspace: team ?? "private" };
}

async function bodyOf<Schema extends z.ZodObject>(c: Context, schema: Schema): Promise<z.infer<Schema>> {
  const body = await readJson(c.req.raw);
  if (body === undefined) throw new Failure("invalid_argument", "The request body is not valid JSON.");
  return parseArguments(schema, body);
}

import { Hono } from "hono";
import * as z from "zod";
import { OPERATOR } from "../../core/accounts/audit.ts";
import { Email, NewEmail, TeamOrUser, TeamSlug } from "../../core/accounts/names.ts";
import { LimitChanges } from "../../core/limits.ts";
import { KeyScopes } from "../../core/principal.ts";
import type { AppEnv } from "../http/env.ts";
import { parseArguments, parseBody } from "../http/parse-arguments.ts";
import { deleteAccount, planAccountDeletion } from "../services/deletion/deletion.ts";
import {
  addFirstUser,
  addUser,
  changeLimits,
  checkReadiness,
  listBacklogs,
  listKeys,
  listMemberships,
  listWorkspaceNames,
  rebuildGate,
  rebuildMemory,
  requireAccount,
  resetPassword,
  revokeAnyKey,
} from "../services/operator/operator.ts";

const Vouch = z.boolean().default(false);

const ACCOUNT_ID = /^usr_[0-9a-f]+$/;

/** An account's id, or an address. A union would explain neither when it fails. */
function accountName(address: z.ZodType<string>): z.ZodType<string> {
  return z.string().transform((name, context) => {
    if (ACCOUNT_ID.test(name)) return name;
    const { data, error } = address.safeParse(name);
    for (const { message } of error?.issues ?? []) context.addIssue(message);
    return data ?? z.NEVER;
  });
}

const ByEmail = z.strictObject({ email: accountName(Email) });
const NewUser = z.strictObject({
  email: accountName(NewEmail),
  team: TeamSlug.optional(),
  scopes: KeyScopes,
  vouch: Vouch,
});
const Reset = ByEmail.extend({ vouch: Vouch, sign_out_everything: z.boolean().default(false) });
const Revocation = z.strictObject({
  key: z.string().regex(/^(?:key|djb)_\w{1,100}$/, "expected a key, or a key's id"),
});
const Limits = z.strictObject({
  workspace: TeamOrUser,
  // Nested, because a blank argument is dropped, and a blank limit is a mistake.
  limits: LimitChanges.default({}),
});
const ByWorkspace = z.strictObject({ workspace: TeamOrUser });
const ByProject = ByWorkspace.extend({ project: z.string().max(500) });
const OutboxQuery = z.strictObject({
  retry: z.boolean().default(false),
  after: z.string().max(100).default(""),
});

/** What `dejabug admin` calls. Readiness is here too, behind the admin token, because it wakes Postgres. */
export const admin = new Hono<AppEnv>();

admin.get("/ready", async (c) => c.json({ status: "ready", ...(await checkReadiness(c.env)) }));
admin.post("/outbox", async (c) => c.json(await listBacklogs(c.env, await parseBody(OutboxQuery, c.req.raw))));

admin.get("/users", async (c) => c.json({ users: await listMemberships(c.env) }));
admin.get("/workspaces", async (c) => c.json({ workspaces: await listWorkspaceNames(c.env) }));
admin.get("/keys", async (c) => c.json({ keys: await listKeys(c.env) }));

admin.post("/users", async (c) => c.json((await addUser(c.env, await parseBody(NewUser, c.req.raw))).answer));
admin.post("/owner", async (c) => c.json({ owner: await addFirstUser(c, await parseBody(NewUser, c.req.raw)) }));
admin.post("/reset-password", async (c) => c.json(await resetPassword(c, await parseBody(Reset, c.req.raw))));

admin.get("/user-deletion", async (c) => {
  const { email } = parseArguments(ByEmail, c.req.query());
  return c.json(await planAccountDeletion(await requireAccount(c.env, email)));
});

admin.post("/user-deletion", async (c) => {
  const { email } = await parseBody(ByEmail, c.req.raw);
  return c.json({ done: await deleteAccount(await requireAccount(c.env, email), OPERATOR) });
});

admin.post("/revoke-key", async (c) => {
  const { key } = await parseBody(Revocation, c.req.raw);
  return c.json({ revoked: await revokeAnyKey(c.env, key) });
});

admin.post("/limits", async (c) => {
  const { workspace, limits } = await parseBody(Limits, c.req.raw);
  return c.json({ workspace, ...(await changeLimits(c.env, workspace, limits)) });
});

admin.post("/rebuild/gate", async (c) => {
  const { workspace } = await parseBody(ByWorkspace, c.req.raw);
  return c.json(await rebuildGate(c.env, workspace));
});

admin.post("/rebuild/memory", async (c) => {
  const { workspace, project } = await parseBody(ByProject, c.req.raw);
  return c.json(await rebuildMemory(c.env, workspace, project));
});

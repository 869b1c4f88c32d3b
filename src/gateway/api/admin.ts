import { Hono } from "hono";
import * as z from "zod";
import { OPERATOR } from "../../core/accounts/audit.ts";
import { Email, TeamOrUser, TeamSlug } from "../../core/accounts/names.ts";
import { digest } from "../../core/digest.ts";
import { Failure } from "../../core/failure.ts";
import { LimitChanges } from "../../core/limits.ts";
import { KeyScopes, type Person, PRIVATE } from "../../core/principal.ts";
import { ensureMember, findUser, hasUsers, listMemberships, markVerified, type User } from "../../db/accounts.ts";
import { type CredentialRef, findKey, listKeys } from "../../db/api-keys.ts";
import { insertPasswordLink, PASSWORD_LINK_HOURS } from "../../db/passwords.ts";
import { readRoster } from "../../db/teams.ts";
import { listWorkspaceNames } from "../../db/workspaces.ts";
import { askGate } from "../auth/authenticate.ts";
import { originOf } from "../http/addresses.ts";
import type { AppEnv, Env, Incoming } from "../http/env.ts";
import { parseArguments, parseBody } from "../http/parse-arguments.ts";
import { issueKey } from "../services/accounts/keys.ts";
import { changeLimits } from "../services/accounts/limits.ts";
import { noSuchUser } from "../services/accounts/named.ts";
import { rebuildGate, rebuildMemory } from "../services/accounts/rebuild.ts";
import { revokeEverything, revokeKey } from "../services/accounts/revoke.ts";
import { readKeyWorkspace } from "../services/auth/api-key.ts";
import { createSecret } from "../services/auth/seal.ts";
import { deleteAccount, planAccountDeletion } from "../services/deletion/account.ts";

/** The operator's word that an account which came by invitation or sign-up belongs to its address. */
const Vouch = z.boolean().default(false);

const NewUser = z.strictObject({
  email: Email,
  team: TeamSlug.optional(),
  scopes: KeyScopes,
  vouch: Vouch,
});
const Reset = z.strictObject({ email: Email, vouch: Vouch, sign_out_everything: z.boolean().default(false) });
const Revocation = z.strictObject({
  key: z.string().regex(/^(?:key|djb)_\w{1,100}$/, "expected a key, or a key's id"),
});
const Limits = z.strictObject({
  workspace: TeamOrUser,
  // Nested, because a blank argument is dropped, and a blank limit is a mistake.
  limits: LimitChanges.default({}),
});
const Someone = z.strictObject({ email: Email });
const OfWorkspace = z.strictObject({ workspace: TeamOrUser });
const OfProject = OfWorkspace.extend({ project: z.string().max(500) });

export const admin = new Hono<AppEnv>();

admin.get("/users", async (c) => c.json({ users: await listMemberships(c.env) }));
admin.get("/workspaces", async (c) => c.json({ workspaces: await listWorkspaceNames(c.env) }));
admin.get("/keys", async (c) => c.json({ keys: await listKeys(c.env) }));

admin.post("/users", async (c) => c.json((await addUser(c.env, await parseBody(NewUser, c.req.raw))).answer));

/** As `/users`, but only on a gateway that has nobody yet. */
admin.post("/owner", async (c) => {
  const owner = await parseBody(NewUser, c.req.raw);
  if (await hasUsers(c.env)) return c.json({ owner: null });
  const { user, answer } = await addUser(c.env, owner);
  return c.json({ owner: { ...answer, password_url: await passwordLink(c, user) } });
});

admin.post("/reset-password", async (c) => {
  const { email, vouch, sign_out_everything } = await parseBody(Reset, c.req.raw);
  const user = await findUser(c.env, email);
  if (!user) throw new Failure("not_found", `There is no user ${email}. \`dejabug admin add-user\` makes one.`);
  // Anybody could have made an unverified account, and must not still be in it when the address's owner arrives.
  const signedOut = sign_out_everything || !(user.emailVerified || vouch);
  if (signedOut) await revokeEverything(c.env, user.id, OPERATOR);
  await markVerified(c.env, user.id);
  return c.json({
    email,
    signed_out_everything: signedOut,
    url: await passwordLink(c, user),
    expires_in_hours: PASSWORD_LINK_HOURS,
  });
});

admin.get("/user-deletion", async (c) =>
  c.json(await planAccountDeletion(c.env, await userNamed(c.env, parseArguments(Someone, c.req.query())))),
);

admin.post("/user-deletion", async (c) => {
  const user = await userNamed(c.env, await parseBody(Someone, c.req.raw));
  return c.json({ done: await deleteAccount(c.env, user, OPERATOR) });
});

admin.post("/revoke-key", async (c) => {
  const key = await keyToRevoke(c.env, (await parseBody(Revocation, c.req.raw)).key);
  await revokeKey(c.env, key, OPERATOR);
  return c.json({ revoked: key.id });
});

admin.post("/limits", async (c) => {
  const { workspace, limits } = await parseBody(Limits, c.req.raw);
  return c.json({ workspace, limits: await changeLimits(c.env, workspace, limits) });
});

admin.post("/rebuild/gate", async (c) => {
  const { workspace } = await parseBody(OfWorkspace, c.req.raw);
  return c.json(await rebuildGate(c.env, workspace));
});

admin.post("/rebuild/memory", async (c) => {
  const { workspace, project } = await parseBody(OfProject, c.req.raw);
  return c.json(await rebuildMemory(c.env, workspace, project));
});

async function userNamed(env: Env, { email }: z.infer<typeof Someone>): Promise<User> {
  const user = await findUser(env, email);
  if (!user) throw noSuchUser(email);
  return user;
}

/** A key that works while Postgres is down must be revocable then too, so the gate is asked first. */
async function keyToRevoke(env: Env, keyOrId: string): Promise<CredentialRef> {
  const workspaceId = readKeyWorkspace(env.DEJABUG_SECRET, keyOrId);
  const live = workspaceId && (await askGate(env, workspaceId, digest(keyOrId)));
  if (live) return { id: live.credentialId, workspaceId: live.workspace.id, userId: live.user.id };
  const stored = await findKey(env, keyOrId.startsWith("key_") ? keyOrId : digest(keyOrId));
  if (!stored) throw new Failure("not_found", "There is no such key. `dejabug admin keys` lists them.");
  return stored;
}

async function addUser(
  env: Env,
  { email, team, scopes, vouch }: z.infer<typeof NewUser>,
): Promise<{ user: User; answer: object }> {
  const existing = await findUser(env, email);
  const roster = team === undefined ? undefined : await readRoster(env, team);
  const joins = team !== undefined && !roster?.members.some(({ id }) => id === existing?.id);
  if (existing && vouch) await markVerified(env, existing.id);
  else if (existing && !existing.emailVerified && joins) {
    throw new Failure(
      "refused",
      `Nobody has verified that the account ${email} belongs to that address. If you know that it does, add --vouch. If not, run \`dejabug admin reset-password ${email}\` first.`,
    );
  }

  const { user, workspaceId } = await ensureMember(env, email, team);
  const key = await issueKey(env, { workspaceId, userId: user.id, scopes }, { actor: OPERATOR });
  // Any user can take a team's name, so the operator is shown whose team this is.
  const team_owners = roster?.members.filter(({ role }) => role === "owner").map((owner) => owner.email);
  return {
    user,
    answer: { ...key, email, email_verified: user.emailVerified, workspace: team ?? PRIVATE, team_owners },
  };
}

async function passwordLink(c: Incoming, user: Person): Promise<string> {
  const { secret, hash } = createSecret();
  await insertPasswordLink(c.env, user, hash);
  return `${originOf(c)}/password/${secret}`;
}

import { type Context, Hono } from "hono";
import * as z from "zod";
import { CredentialId, Label, WorkspaceName } from "../../core/accounts/names.ts";
import { isManager } from "../../core/accounts/roster.ts";
import { Failure } from "../../core/failure.ts";
import { KeyScopes, PRIVATE } from "../../core/principal.ts";
import { type Place, placesOf } from "../../db/accounts.ts";
import { findKey } from "../../db/api-keys.ts";
import { listAudit } from "../../db/audit.ts";
import { listLiveGrants } from "../../db/grants.ts";
import type { AppEnv } from "../http/env.ts";
import { parseArguments, parseBody } from "../http/parse-arguments.ts";
import { issueOwnKey, keysSeenBy, mayRevoke } from "../services/accounts/keys.ts";
import { revokeGrant, revokeKey } from "../services/accounts/revoke.ts";
import { noSuchTeam } from "../services/accounts/teams.ts";

const AUDIT_PAGE = 100;
const TEN_YEARS = 3_650 * 86_400;

const NewKey = z.strictObject({
  workspace: WorkspaceName.default(PRIVATE),
  name: Label.optional(),
  scopes: KeyScopes,
  /** Seconds. */
  expires_in: z.int().min(1).max(TEN_YEARS, "a key that expires must do so within ten years").optional(),
  ends_with_login: z.boolean().default(false),
});
const KeyQuery = z.strictObject({ workspace: WorkspaceName.optional() });
const AuditQuery = z.strictObject({
  workspace: WorkspaceName.default(PRIVATE),
  before: z.coerce.number().int().positive().optional(),
});
const Named = z.strictObject({ id: CredentialId });

/** A user's keys and connected clients, and the trail of changes to them. */
export const credentials = new Hono<AppEnv>();

credentials.post("/keys", async (c) => {
  const { user, credentialId } = c.var.principal;
  const { workspace, name, scopes, expires_in, ends_with_login } = await parseBody(NewKey, c.req.raw);
  const place = await placeNamed(c, workspace);
  const expiresAt = expires_in ? new Date(Date.now() + expires_in * 1_000) : undefined;
  const grantId = ends_with_login ? credentialId : undefined;
  const details = { workspaceId: place.id, userId: user.id, name, scopes, expiresAt, grantId };
  const key = await issueOwnKey(c.env, details, { actor: user.email, grantId: credentialId });
  return c.json({ ...key, email: user.email, workspace, role: place.role, scopes, expires_at: expiresAt ?? null });
});

/** The user's own, or for an owner or admin who names their team, everyone's in it. */
credentials.get("/keys", async (c) => {
  const { workspace } = parseArguments(KeyQuery, c.req.query());
  const place = workspace === undefined ? undefined : await placeNamed(c, workspace);
  return c.json({ keys: await keysSeenBy(c.env, c.var.principal.user, place) });
});

credentials.post("/keys/revoke", async (c) => {
  const key = await findKey(c.env, (await parseBody(Named, c.req.raw)).id);
  if (!key || !(await mayRevoke(c.env, c.var.principal.user, key))) {
    throw new Failure("not_found", "You have no such key. `dejabug key list` shows yours.");
  }
  await revokeKey(c.env, key, c.var.principal.user.email);
  return c.json({ revoked: key.id });
});

credentials.get("/clients", async (c) => {
  const grants = await listLiveGrants(c.env, c.var.principal.user.id);
  const clients = grants.map(({ id, client, workspace, scopes, createdAt, refreshedAt }) => ({
    id,
    client,
    workspace,
    scopes,
    created_at: createdAt,
    refreshed_at: refreshedAt,
  }));
  return c.json({ clients });
});

credentials.post("/clients/revoke", async (c) => {
  const { user } = c.var.principal;
  const { id } = await parseBody(Named, c.req.raw);
  const grant = (await listLiveGrants(c.env, user.id)).find((each) => each.id === id);
  if (!grant) throw new Failure("not_found", "You have no such client. `dejabug client list` shows yours.");
  await revokeGrant(c.env, grant, { actor: user.email });
  return c.json({ revoked: id });
});

credentials.get("/audit", async (c) => {
  const { workspace, before } = parseArguments(AuditQuery, c.req.query());
  const place = await placeNamed(c, workspace);
  if (!isManager(place.role)) throw new Failure("forbidden", "Only an owner or admin can read a team's audit trail.");
  const found = await listAudit(c.env, place.id, { before, limit: AUDIT_PAGE + 1 });
  return c.json({ entries: found.slice(0, AUDIT_PAGE), more: found.length > AUDIT_PAGE });
});

async function placeNamed(c: Context<AppEnv>, name: string): Promise<Place> {
  const place = (await placesOf(c.env, c.var.principal.user.id)).find((each) => each.name === name);
  if (!place) throw noSuchTeam(name);
  return place;
}

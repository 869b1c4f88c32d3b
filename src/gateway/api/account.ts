import { Hono } from "hono";
import * as z from "zod";
import { CredentialId, Email, Label, WorkspaceName } from "../../core/accounts/names.ts";
import { PRIVATE } from "../../core/accounts/private.ts";
import { Failure } from "../../core/failure.ts";
import { KeyScopes, roleAllows } from "../../core/principal.ts";
import { getCaller } from "../auth/authenticate.ts";
import type { AppEnv } from "../http/env.ts";
import { parseArguments, parseBody } from "../http/parse-arguments.ts";
import { readAuditTrail } from "../services/accounts/audit.ts";
import {
  createKey,
  disconnectClient,
  listClients,
  listOwnKeys,
  listWorkspaceClients,
  listWorkspaceKeys,
  revokeKeyById,
} from "../services/accounts/credentials.ts";
import { listWorkspaces, switchWorkspace } from "../services/accounts/teams.ts";
import { deleteAccount, planAccountDeletion } from "../services/deletion/deletion.ts";
import { createPasswordLink } from "../services/sign-in/password-links.ts";

const AUDIT_PAGE = 100;
export const TEN_YEARS = 3_650 * 86_400;

const NewKey = z.strictObject({
  workspace: WorkspaceName.default(PRIVATE),
  name: Label.optional(),
  scopes: KeyScopes,
  /** Seconds. */
  expires_in: z.int().min(1).max(TEN_YEARS, "a key that expires must do so within ten years").optional(),
  ends_with_login: z.boolean().default(false),
});
const WorkspaceQuery = z.strictObject({ workspace: WorkspaceName.optional() });
const AuditQuery = z.strictObject({
  workspace: WorkspaceName.default(PRIVATE),
  before: z.coerce.number().int().positive().optional(),
});
const ById = z.strictObject({ id: CredentialId });
const Confirmation = z.strictObject({ confirm: Email });

/** The signed-in user's workspaces, keys and clients, the trail of changes to them, and the deletion of the account. */
export const account = new Hono<AppEnv>();

account.get("/workspaces", async (c) => {
  const workspaces = await listWorkspaces(getCaller(c));
  return c.json({ workspaces: workspaces.map(({ name, role }) => ({ name, role })) });
});

account.post("/keys", async (c) => {
  const { workspace, name, scopes, expires_in, ends_with_login } = await parseBody(NewKey, c.req.raw);
  const caller = await switchWorkspace(getCaller(c), workspace);
  const login = { grantId: c.var.principal.credentialId };
  const expiresAt = expires_in ? new Date(Date.now() + expires_in * 1_000) : undefined;
  const key = await createKey(caller, { name, scopes, expiresAt, ...(ends_with_login && login) }, login);
  const { user, role } = caller;
  const held = scopes.filter((scope) => roleAllows(role, scope));
  return c.json({ ...key, email: user.email, workspace, role, scopes: held, expires_at: expiresAt ?? null });
});

account.get("/keys", async (c) => {
  const { workspace } = parseArguments(WorkspaceQuery, c.req.query());
  if (workspace === undefined) return c.json({ keys: await listOwnKeys(getCaller(c)) });
  return c.json({ keys: await listWorkspaceKeys(await switchWorkspace(getCaller(c), workspace)) });
});

account.post("/keys/revoke", async (c) => {
  const { id } = await parseBody(ById, c.req.raw);
  if (await revokeKeyById(getCaller(c), id)) return c.json({ revoked: id });
  throw new Failure("not_found", "You have no such key. `dejabug key list` shows yours.");
});

account.get("/clients", async (c) => {
  const { workspace: name } = parseArguments(WorkspaceQuery, c.req.query());
  const caller = getCaller(c);
  const grants = await (name ? listWorkspaceClients(await switchWorkspace(caller, name)) : listClients(caller));
  const clients = grants.map(({ id, client, email, workspace, scopes, createdAt, refreshedAt }) => ({
    id,
    client,
    email,
    workspace,
    scopes,
    created_at: createdAt,
    refreshed_at: refreshedAt,
  }));
  return c.json({ clients });
});

account.post("/clients/revoke", async (c) => {
  const { id } = await parseBody(ById, c.req.raw);
  if (await disconnectClient(getCaller(c), id)) return c.json({ revoked: id });
  throw new Failure(
    "not_found",
    "You have no such client. `dejabug client list` shows yours, and with --team those that you manage.",
  );
});

account.get("/audit", async (c) => {
  const { workspace, before } = parseArguments(AuditQuery, c.req.query());
  return c.json(await readAuditTrail(await switchWorkspace(getCaller(c), workspace), before, AUDIT_PAGE));
});

account.post("/password-link", async (c) => {
  const { user, credentialId } = c.var.principal;
  return c.json(await createPasswordLink(c, user, { kind: "user", proof: { grantId: credentialId } }));
});

account.get("/deletion", async (c) => c.json(await planAccountDeletion(getCaller(c))));

account.post("/deletion", async (c) => {
  const { email } = c.var.principal.user;
  const { confirm } = await parseBody(Confirmation, c.req.raw);
  if (confirm !== email) throw new Failure("refused", `You are signed in as ${email}. Nothing was deleted.`);
  return c.json({ done: await deleteAccount(getCaller(c)) });
});

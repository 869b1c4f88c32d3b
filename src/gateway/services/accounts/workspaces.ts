import { Failure, unwrap } from "../../../core/failure.ts";
import { ACCOUNT_SCOPE, roleAllows, type UserWorkspace } from "../../../core/principal.ts";
import { listUserWorkspaces } from "../../../db/accounts.ts";
import { requireScope } from "../auth/access.ts";
import { type Caller, tenantFor } from "../caller.ts";
/** The caller of an operation on a user's account, which belongs to no one workspace. */
export type AccountCaller = Pick<Caller, "env" | "user">;

/** The private workspace first, then teams by name. */
export function listWorkspaces({ env, user }: AccountCaller): Promise<UserWorkspace[]> {
  return listUserWorkspaces(env, user.id);
}

/** The caller in another of their workspaces. Only for `dejabug login`, whose token covers the whole account. */
export async function switchWorkspace(caller: Caller, name: string): Promise<Caller> {
  requireScope(caller, ACCOUNT_SCOPE, "Choosing a workspace");
  const found = (await listWorkspaces(caller)).find((each) => each.name === name);
  if (!found) throw noSuchTeam(name);
  const { role, ...workspace } = found;
  return { ...caller, workspace, role, scopes: caller.scopes.filter((scope) => roleAllows(role, scope)) };
}

/**
 * Restores the workspace's gate from Postgres if it has lost its storage. Checking a key or a token does that too, but
 * a browser has neither.
 */
export async function recoverGate(caller: Caller): Promise<void> {
  unwrap(await tenantFor(caller).gate((gate) => gate.recover(caller.workspace.id)));
}

export function noSuchTeam(slug: string): Failure {
  return new Failure("not_found", `You are in no team called ${slug}. \`dejabug workspace list\` shows yours.`);
}

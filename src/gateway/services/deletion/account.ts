import { Tenant } from "../../../../durable-objects/tenant.ts";
import type { AccountDeletion } from "../../../core/accounts/deletion.ts";
import { Failure } from "../../../core/failure.ts";
import type { Person } from "../../../core/principal.ts";
import { listUserWorkspaces } from "../../../db/accounts.ts";
import {
  anonymiseUser,
  deleteDeviceCodes,
  deleteUser,
  listTeamsNamingUser,
  markAccountDeleted,
  markTeamDeleted,
  markUserDeleted,
} from "../../../db/deletion.ts";
import { type Roster, readRoster } from "../../../db/teams.ts";
import type { Env } from "../../http/env.ts";
import { removeMember } from "../accounts/teams.ts";
import type { AccountCaller } from "../accounts/workspaces.ts";
import { TRUST_MS } from "../auth/credentials.ts";
import { finishDeletions, listHubOwners, TimeBudget } from "./project.ts";

/** What deleting the account would do to its teams, or why it is refused. It changes nothing. */
export async function planAccountDeletion({ env, user }: AccountCaller): Promise<AccountDeletion> {
  const { left, deleted } = await sortTeams(env, user);
  return {
    email: user.email,
    teams_left: left.map(({ slug }) => slug),
    teams_deleted: deleted.map(({ slug }) => slug),
  };
}

async function sortTeams(env: Env, user: Person): Promise<{ left: Roster[]; deleted: Roster[] }> {
  const teams = (await listUserWorkspaces(env, user.id)).filter(({ kind }) => kind === "team");
  const rosters = (await Promise.all(teams.map(({ name }) => readRoster(env, name)))).flatMap((roster) => roster ?? []);
  const othersIn = ({ members }: Roster): Roster["members"] => members.filter(({ id }) => id !== user.id);
  const left = rosters.filter((roster) => othersIn(roster).length > 0);
  const ownerless = left.filter((roster) => !othersIn(roster).some(({ role }) => role === "owner"));
  if (ownerless[0]) {
    const slugs = ownerless.map(({ slug }) => slug).join(", ");
    throw new Failure(
      "refused",
      `${user.email} is the last owner of ${slugs}, where others remain. From that account, first make someone else an owner with \`dejabug team role ${ownerless[0].slug} EMAIL owner\`, or remove the others.`,
    );
  }
  return { left, deleted: rosters.filter((roster) => !left.includes(roster)) };
}

/**
 * One step of the deletion. Call it again until it gives true. Keys and clients stop in the first step. The user's
 * sign-ins last until the end, with access to no workspace, so that a deletion that fails can be sent again.
 */
export async function deleteAccount({ env, user }: AccountCaller, actor = user.email): Promise<boolean> {
  const { left, deleted } = await sortTeams(env, user);
  await deleteDeviceCodes(env, user.id);
  for (const { slug } of left) await removeMember({ env, user }, slug, user.email);
  for (const roster of deleted) if (!(await markTeamDeleted(env, roster, user.id))) return false;

  const deletedIds = await markAccountDeleted(env, user.id);
  for (const workspaceId of deletedIds) await closeWorkspace(env, workspaceId, user);
  // Until Workers' caches expire, the user's key could still start a project in a team, which the steps below would miss.
  if (left.length > 0) await scheduler.wait(TRUST_MS);

  const budget = new TimeBudget();
  const remainingIds = await listTeamsNamingUser(env, user);
  for (const workspaceId of remainingIds) {
    await markUserDeleted(env, workspaceId, user, actor);
    if (!(await budget.repeat(() => anonymiseUser(env, workspaceId, user)))) return false;
  }
  for (const workspaceId of deletedIds) if (!(await finishDeletions(env, workspaceId, actor, budget))) return false;

  for (const workspaceId of remainingIds) await anonymiseInObjects(env, workspaceId, user);
  for (const workspaceId of deletedIds) await new Tenant(env, workspaceId).gate((gate) => gate.erase());
  return deleteUser(env, user.id);
}

async function closeWorkspace(env: Env, workspaceId: string, user: Person): Promise<void> {
  const tenant = new Tenant(env, workspaceId);
  await tenant.gate((gate) => gate.close(workspaceId));
  for (const userId of (await listHubOwners(env, workspaceId)).add(user.id))
    await tenant.hub(userId, (hub) => hub.erase());
}

async function anonymiseInObjects(env: Env, workspaceId: string, { id, email }: Person): Promise<void> {
  const tenant = new Tenant(env, workspaceId);
  await tenant.hub(id, (hub) => hub.erase());
  for (const project of await tenant.gate((gate) => gate.listProjects())) {
    await tenant.memory(project.id, (memory) => memory.anonymiseUser({ id, email }));
  }
}

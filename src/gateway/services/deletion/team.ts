import { Tenant } from "../../../../durable-objects/tenant.ts";
import type { TeamDeletion } from "../../../core/accounts/deletion.ts";
import { checkManages } from "../../../core/accounts/roster.ts";
import { Failure, unwrap } from "../../../core/failure.ts";
import { labelProjects } from "../../../core/projects/labels.ts";
import * as rows from "../../../db/deletion.ts";
import type { Roster } from "../../../db/teams.ts";
import { type AccountCaller, listWorkspaces, readTeam } from "../accounts/teams.ts";
import { closeWorkspace, finishDeletions, TimeBudget } from "./deletion.ts";

/** A socket's closing reason, which holds 123 bytes. */
const TEAM_DELETED = "This team was deleted. Run `dejabug workspace use NAME` to choose another workspace.";

/** The teams whose deletion the user has begun and not finished. They have no members, so nobody else sees them. */
export function listUnfinishedTeams({ env, user }: AccountCaller): Promise<{ id: string; name: string }[]> {
  return rows.listMarkedTeams(env, user.id);
}

/** What deleting the team would take, or why it is refused. By name, an unfinished deletion comes before a new team. */
export async function planTeamDeletion(
  caller: AccountCaller,
  which: { id: string } | { name: string },
): Promise<TeamDeletion> {
  const { id, name, roster } = await findTeam(caller, which);
  const tenant = new Tenant(caller.env, id);
  unwrap(await tenant.gate((gate) => gate.recover(id)));
  const projects = labelProjects(await tenant.gate((gate) => gate.allProjects())).map((project) => project.name);
  return { id, team: name, has_begun: !roster, members: roster?.members.length ?? 0, projects };
}

/**
 * One step of the deletion. Call it again until it gives true, by id: by then the name may be a new team's. Keys,
 * clients and relays stop in the first step.
 */
export async function deleteTeam(caller: AccountCaller, id: string): Promise<boolean> {
  const { env, user } = caller;
  const { roster } = await findTeam(caller, { id });
  if (roster && !(await endMemberships(caller, roster))) return false;
  await closeWorkspace(env, id, user, TEAM_DELETED);
  if (!(await finishDeletions(env, id, { actor: user.email, budget: new TimeBudget() }))) return false;
  await new Tenant(env, id).gate((gate) => gate.erase());
  await rows.deleteTeam(env, id);
  return true;
}

/** A team that the user owns, with its roster, or one that they have begun to delete, which has none. */
async function findTeam(
  caller: AccountCaller,
  which: { id: string } | { name: string },
): Promise<{ id: string; name: string; roster?: Roster }> {
  const isMeant = ({ id, name }: { id: string; name: string }): boolean =>
    "id" in which ? id === which.id : name === which.name;
  const [unfinished, workspaces] = await Promise.all([listUnfinishedTeams(caller), listWorkspaces(caller)]);
  const begun = unfinished.find(isMeant);
  if (begun) return begun;

  const team = workspaces.find((each) => each.kind === "team" && isMeant(each));
  const found = team && (await readTeam(caller, team.name));
  if (!found || found.roster.id !== team.id) {
    throw new Failure("not_found", "You are in no such team. It may be deleted already.");
  }
  checkManages(found.self, "owner");
  return { ...team, roster: found.roster };
}

/** False when the team has changed since `roster` was read. */
async function endMemberships({ env, user }: AccountCaller, roster: Roster): Promise<boolean> {
  const tenant = new Tenant(env, roster.id);
  // From here on the gate asks Postgres about each member, and keeps the list of them that Postgres is about to lose.
  await Promise.all(roster.members.map(({ id }) => tenant.gate((gate) => gate.suspendCaching(id))));
  return rows.markTeamDeleted(env, roster, user.id).catch(async (error: unknown) => {
    // It may have been committed all the same. A relay that reconnects is authenticated again.
    await Promise.all(roster.members.map(({ id }) => tenant.hub(id, (hub) => hub.redial())));
    throw error;
  });
}

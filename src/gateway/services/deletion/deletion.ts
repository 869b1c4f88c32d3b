import { Tenant } from "../../../../durable-objects/tenant.ts";
import type { AccountDeletion } from "../../../core/accounts/deletion.ts";
import { isManager } from "../../../core/accounts/roster.ts";
import { Failure } from "../../../core/failure.ts";
import type { Person } from "../../../core/principal.ts";
import { summariseProject } from "../../../core/projects/labels.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { listMemberIds, listUserWorkspaces } from "../../../db/accounts.ts";
import * as rows from "../../../db/deletion.ts";
import { type Roster, readRoster } from "../../../db/teams.ts";
import type { Env } from "../../http/env.ts";
import { type AccountCaller, listWorkspaces, removeMember } from "../accounts/teams.ts";
import { TRUST_MS } from "../auth/credentials.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { listProjectDetails, listProjects, requireOneProject } from "../projects/projects.ts";

const STEP_MS = 5_000;
const ACCOUNT_DELETED = "This account was deleted.";

/** The time that one request may spend on a long job. The caller sends the request again until the job is done. */
export class TimeBudget {
  readonly #endsAt = Date.now() + STEP_MS;

  get isSpent(): boolean {
    return Date.now() >= this.#endsAt;
  }

  /** Runs `batch` until it gives true, and at least once. False when the time is up first. */
  async repeat(batch: () => Promise<boolean>): Promise<boolean> {
    while (!(await batch())) if (this.isSpent) return false;
    return true;
  }
}

type DeletionJob = { actor: string; budget: TimeBudget };

/** The one project that the caller would delete by that name or id, and what it holds. It changes nothing. */
export async function planProjectDeletion(
  caller: Caller,
  nameOrId: string,
): Promise<{ project: ProjectRef; summary: string }> {
  const [matches, { projects }] = await Promise.all([findToDelete(caller, nameOrId), listProjectDetails(caller)]);
  const project = requireOneProject(matches, projects);
  const details = projects.find(({ id }) => id === project.id);
  return { project, summary: details ? summariseProject(details) : "partly deleted already" };
}

/** One step of the deletion. Call it again until it is done, by id: by then the name may be a new project's. */
export async function deleteProject(caller: Caller, id: string): Promise<{ project: ProjectRef; done: boolean }> {
  const { env, workspace, user } = caller;
  const [matches, labelled] = await Promise.all([findToDelete(caller, id), listProjects(caller)]);
  const project = requireOneProject(matches);
  const job = { actor: user.email, budget: new TimeBudget() };
  const named = labelled.find((each) => each.id === project.id) ?? project;
  return { project, done: await removeProject(env, workspace.id, named, job) };
}

async function findToDelete(caller: Caller, nameOrId: string): Promise<ProjectRef[]> {
  // From Postgres, since the caller's own role can be a few seconds old.
  const role = (await listWorkspaces(caller)).find(({ id }) => id === caller.workspace.id)?.role;
  if (!role || !isManager(role))
    throw new Failure("forbidden", "Only an owner or admin of the team can delete a project.");
  return tenantFor(caller).gate((gate) => gate.findToDelete(nameOrId));
}

/** Carries on with each deletion that has begun. True once there is none. */
export async function finishDeletions(env: Env, workspaceId: string, job: DeletionJob): Promise<boolean> {
  const { deleting } = await new Tenant(env, workspaceId).gate((gate) => gate.listProjectDetails());
  for (const project of deleting) {
    if (!(await removeProject(env, workspaceId, project, job)) || job.budget.isSpent) return false;
  }
  return true;
}

/** Everyone who may have a hub in the workspace. */
async function listHubOwners(env: Env, workspaceId: string): Promise<Set<string>> {
  const former = await new Tenant(env, workspaceId).gate((gate) => gate.listFormerMembers());
  return new Set([...(await listMemberIds(env, workspaceId)), ...former]);
}

// Each part is safe to repeat. Postgres is first, so that while it is down nothing is touched.
async function removeProject(env: Env, workspaceId: string, project: ProjectRef, job: DeletionJob): Promise<boolean> {
  const { id } = project;
  const tenant = new Tenant(env, workspaceId);
  await rows.markProjectDeleted(env, workspaceId, project, job.actor);
  await tenant.gate((gate) => gate.beginDeletion(workspaceId, id));
  await tenant.memory(id, (memory) => memory.erase());
  const owners = await listHubOwners(env, workspaceId);
  await Promise.all(Array.from(owners, (userId) => tenant.hub(userId, (hub) => hub.forgetProject(id))));
  if (!(await job.budget.repeat(() => rows.purgeProject(env, workspaceId, id)))) return false;
  await tenant.gate((gate) => gate.endDeletion(id));
  return true;
}

/** What deleting the account would do to its teams, or why it is refused. It changes nothing. */
export async function planAccountDeletion({ env, user }: AccountCaller): Promise<AccountDeletion> {
  const { left, deleted } = await sortTeams(env, user);
  const listSlugs = (rosters: Roster[]): string[] => rosters.map(({ slug }) => slug);
  return { email: user.email, teams_left: listSlugs(left), teams_deleted: listSlugs(deleted) };
}

async function sortTeams(env: Env, user: Person): Promise<{ left: Roster[]; deleted: Roster[] }> {
  const teams = (await listUserWorkspaces(env, user.id)).filter(({ kind }) => kind === "team");
  const rosters = (await Promise.all(teams.map(({ name }) => readRoster(env, name)))).flatMap((roster) => roster ?? []);
  const listOthers = ({ members }: Roster): Roster["members"] => members.filter(({ id }) => id !== user.id);
  const left = rosters.filter((roster) => listOthers(roster).length > 0);
  const ownerless = left.filter((roster) => !listOthers(roster).some(({ role }) => role === "owner"));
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
  await rows.deleteDeviceCodes(env, user.id);
  for (const { slug } of left) await removeMember({ env, user }, slug, user.email);
  for (const roster of deleted) if (!(await rows.markTeamDeleted(env, roster, user.id))) return false;

  const deletedIds = await rows.markAccountDeleted(env, user.id);
  for (const workspaceId of deletedIds) await closeWorkspace(env, workspaceId, user, ACCOUNT_DELETED);
  // Until Workers' caches expire, the user's key could still start a project in a team, which the steps below would miss.
  if (left.length > 0) await scheduler.wait(TRUST_MS);

  const budget = new TimeBudget();
  const remainingIds = await rows.listTeamsNamingUser(env, user);
  for (const workspaceId of remainingIds) {
    await rows.markUserDeleted(env, workspaceId, user, actor);
    if (!(await budget.repeat(() => rows.anonymiseUser(env, workspaceId, user)))) return false;
  }
  for (const workspaceId of deletedIds) if (!(await finishDeletions(env, workspaceId, { actor, budget }))) return false;

  // A hub is one account's, so it goes even from a team that keeps the address for another.
  for (const workspaceId of new Set([...remainingIds, ...(await rows.listFormerTeams(env, user.id))])) {
    await new Tenant(env, workspaceId).hub(user.id, (hub) => hub.erase(ACCOUNT_DELETED));
  }
  for (const workspaceId of remainingIds) await anonymiseInMemory(env, workspaceId, user);
  for (const workspaceId of deletedIds) await new Tenant(env, workspaceId).gate((gate) => gate.erase());
  return rows.deleteUser(env, user.id);
}

/** Stops a workspace's keys, clients and relays, and begins the deletion of each project. Relays are told `reason`. */
export async function closeWorkspace(env: Env, workspaceId: string, user: Person, reason: string): Promise<void> {
  const tenant = new Tenant(env, workspaceId);
  await tenant.gate((gate) => gate.close(workspaceId));
  const owners = (await listHubOwners(env, workspaceId)).add(user.id);
  await Promise.all(Array.from(owners, (userId) => tenant.hub(userId, (hub) => hub.erase(reason))));
}

async function anonymiseInMemory(env: Env, workspaceId: string, { id, email }: Person): Promise<void> {
  const tenant = new Tenant(env, workspaceId);
  for (const project of await tenant.gate((gate) => gate.listProjects())) {
    await tenant.memory(project.id, (memory) => memory.anonymiseUser({ id, email }));
  }
}

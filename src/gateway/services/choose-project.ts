import { type Connections, getRecentConnections } from "../../../durable-objects/hub/connections.ts";
import { Failure } from "../../core/failure.ts";
import { isProjectId } from "../../core/ids.ts";
import type { Actor } from "../../core/memory/events.ts";
import { type Checkout, findCheckoutsHolding, getFolderName } from "../../core/projects/checkout.ts";
import type { ProjectRef, Repository } from "../../core/projects/project.ts";
import { type Caller, tenantFor } from "./caller.ts";

const DEFAULT_PROJECT = "default";
const CHOICES_LISTED = 20;
const ROOT_IGNORED =
  "projectRoot is in no connected checkout, so it did not pick the project. Run `dejabug relay` there, or pass project.";
const NO_CONNECTIONS: Connections = { checkouts: [], lastProject: undefined };

export interface ProjectHints {
  project?: string | undefined;
  projectRoot?: string | undefined;
  filePath?: string | undefined;
  /** Paths that an error names. They can choose among one project's checkouts, but never choose the project. */
  mentioned?: string[];
  /** From a command line that runs in the checkout itself, and so has no use for the user's relays. */
  repository?: Repository;
}

export interface ProjectChoice {
  /** Without an id, nothing has been stored under this name yet. */
  project: { id?: string; name: string; repository?: Repository };
  checkout: Checkout | undefined;
  /** Every checkout that the call could mean. `checkout` is the one connected last. */
  candidates: Checkout[];
  lastProjectId: string | undefined;
  /** For the caller, when a hint was ignored. */
  note: string | undefined;
}

export type CheckoutChoice = ProjectChoice & { checkout: Checkout };

/**
 * Which project a call is about, and through which of the caller's checkouts. It creates nothing.
 * `mayBeStale` reuses the list of connected checkouts for up to a second, so a call that writes must not set it.
 */
export async function chooseProject(
  caller: Caller,
  hints: ProjectHints,
  { mayBeStale = false } = {},
): Promise<ProjectChoice> {
  const { checkouts, lastProject } = hints.repository ? NO_CONNECTIONS : await listConnections(caller, mayBeStale);
  const repository = hints.repository ?? caller.through?.repository;
  const paths = [hints.projectRoot, hints.filePath];
  const pointedAt = findByPath(checkouts, paths);
  const cameThrough = checkouts.find(({ id }) => id === repository?.folderId);

  const choose = async (): Promise<ProjectChoice["project"]> => {
    if (hints.project) return findByName(caller, hints.project, checkouts);
    if (cameThrough && (pointedAt?.includes(cameThrough) ?? true)) return cameThrough.project;
    // A bridge whose relay is not connected, as a viewer's never is, still knows its repository.
    if (repository && !pointedAt) return findByRepository(caller, repository);
    return findSoleProject(pointedAt ?? checkouts) ?? lastProject ?? findByName(caller, DEFAULT_PROJECT, []);
  };
  const project = await choose();

  const own = checkouts.filter((checkout) => checkout.project.id === project.id);
  const candidates =
    findByPath(own, paths) ??
    (cameThrough && own.includes(cameThrough) ? [cameThrough] : findByPath(own, hints.mentioned ?? [])) ??
    own;
  const isRootIgnored = hints.projectRoot && !hints.project && !pointedAt && !repository;
  const note = isRootIgnored ? ROOT_IGNORED : undefined;
  return { project, checkout: candidates[0], candidates, lastProjectId: lastProject?.id, note };
}

/** For a call that needs a relay. */
export async function chooseCheckout(caller: Caller, hints: ProjectHints): Promise<CheckoutChoice> {
  const { checkout, ...choice } = await chooseProject(caller, hints);
  if (checkout) return { ...choice, checkout };
  throw new Failure(
    "no_relay",
    `You have no relay connected for the project ${choice.project.name}. Run \`dejabug relay\` in its folder, with a key of yours for this workspace.`,
  );
}

/** For a call that runs something. Reading from the wrong clone is harmless, and running in it is not. */
export async function chooseCheckoutToRun(caller: Caller, hints: ProjectHints): Promise<CheckoutChoice> {
  const choice = await chooseCheckout(caller, hints);
  const ambiguity = describeAmbiguity(choice);
  if (ambiguity) throw new Failure("ambiguous_checkout", ambiguity);
  return choice;
}

export function describeAmbiguity({ project, candidates }: ProjectChoice): string | undefined {
  if (candidates.length < 2) return undefined;
  const roots = candidates.slice(0, CHOICES_LISTED).map(({ root }) => root);
  return `${project.name} has several checkouts connected: ${roots.join(", ")}. Pass the one to run in as projectRoot.`;
}

/** For a call that stores something: makes the project if it is new. */
export async function ensureProject(caller: Caller, { project }: ProjectChoice): Promise<ProjectRef> {
  if (project.id) return { id: project.id, name: project.name };
  const { id, name } = await tenantFor(caller).gate((gate) =>
    project.repository
      ? gate.ensureRepositoryProject(caller.workspace.id, project.repository)
      : gate.ensureNamedProject(caller.workspace.id, project.name),
  );
  return { id, name };
}

/** For a tool that stores something. The project also becomes the default of the user's later calls. */
export async function useProject(caller: Caller, choice: ProjectChoice): Promise<ProjectRef> {
  const project = await ensureProject(caller, choice);
  if (project.id !== choice.lastProjectId) await tenantFor(caller).hub(caller.user.id, (hub) => hub.noteUse(project));
  return project;
}

/** Who writes to a project's memory, as its events record it. */
export function createActor({ workspace, user }: Caller, projectId: string): Actor {
  // A signed-in user has more fields, and none of those may enter an event.
  return { workspaceId: workspace.id, projectId, by: { id: user.id, email: user.email } };
}

/** The checkouts that the caller's relays serve, and the project that the caller used last. */
export function listConnections(caller: Caller, mayBeStale = false): Promise<Connections> {
  const { workspace, user, through } = caller;
  const ask = (): Promise<Connections> => tenantFor(caller).hub(user.id, (hub) => hub.connections(through?.bridge));
  return mayBeStale ? getRecentConnections(JSON.stringify([workspace.id, user.id, through?.bridge]), ask) : ask();
}

async function findByName(caller: Caller, name: string, checkouts: Checkout[]): Promise<ProjectChoice["project"]> {
  const matches: ProjectRef[] = await tenantFor(caller).gate((gate) => gate.findProjects(name));
  if (matches.length > 1) throw ambiguousProject("That name fits several projects", matches);
  if (matches[0]) return matches[0];
  if (isProjectId(name))
    throw new Failure("not_found", "No project here has that id. Pass its name, or leave project out.");
  // An agent often calls a project by its folder, which need not be the repository's name.
  return findSoleProject(checkouts.filter((checkout) => getFolderName(checkout) === name)) ?? { name };
}

async function findByRepository(caller: Caller, repository: Repository): Promise<ProjectChoice["project"]> {
  const known = await tenantFor(caller).gate((gate) => gate.findRepositoryProject(repository));
  return known ?? { name: repository.folderName, repository };
}

/** The checkouts that hold the first of these paths that any of them holds. */
function findByPath(checkouts: Checkout[], paths: (string | undefined)[]): Checkout[] | undefined {
  return paths.map((path) => (path ? findCheckoutsHolding(checkouts, path) : [])).find((holding) => holding.length > 0);
}

function findSoleProject(checkouts: Checkout[]): ProjectRef | undefined {
  const projects = [...new Map(checkouts.map(({ project }) => [project.id, project])).values()];
  if (projects.length > 1) throw ambiguousProject("You have several projects connected", projects);
  return projects[0];
}

function ambiguousProject(problem: string, projects: ProjectRef[]): Failure {
  const choices = projects.slice(0, CHOICES_LISTED).map(({ id, name }) => `${name} (${id})`);
  return new Failure("ambiguous_project", `${problem}: ${choices.join(", ")}. Pass one's name or id as project.`);
}

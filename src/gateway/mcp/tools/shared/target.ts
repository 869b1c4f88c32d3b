import type { Presence } from "../../../../../durable-objects/hub/presence.ts";
import { recentPresence } from "../../../../../durable-objects/hub/recent-presence.ts";
import { Failure } from "../../../../core/failure.ts";
import { isProjectId } from "../../../../core/ids.ts";
import { type Checkout, checkoutsHolding, folderNameOf } from "../../../../core/projects/checkout.ts";
import type { ProjectRef, Repository } from "../../../../core/projects/project.ts";
import type { CallContext } from "../tool.ts";

const DEFAULT_PROJECT = "default";
const CHOICES_LISTED = 20;

export interface Hints {
  project?: string | undefined;
  projectRoot?: string | undefined;
  filePath?: string | undefined;
  /** Paths that an error names. They can choose among one project's checkouts, but never choose the project. */
  mentioned?: string[];
}

export interface Target {
  /** Without an id, nothing has been stored under this name yet. */
  project: { id?: string; name: string; repository?: Repository };
  checkout: Checkout | undefined;
  /** Every checkout that the call could mean. `checkout` is the one connected last. */
  candidates: Checkout[];
  lastProjectId: string | undefined;
  note: string | undefined;
}

/** Which project a call is about, and through which of the caller's checkouts. It creates nothing. */
export async function findTarget(hints: Hints, context: CallContext): Promise<Target> {
  return targetAmong(await askHub(context), hints, context);
}

/** The same in one hop less, when the caller has just asked. */
export async function findTargetToLookUp(hints: Hints, context: CallContext): Promise<Target> {
  const { principal, through } = context;
  const key = JSON.stringify([principal.workspace.id, principal.user.id, through?.bridge]);
  return targetAmong(await recentPresence(key, () => askHub(context)), hints, context);
}

function askHub({ tenant, principal, through }: CallContext): Promise<Presence> {
  return tenant.hub(principal.user.id, (hub) => hub.presence(through?.bridge));
}

async function targetAmong({ checkouts, lastProject }: Presence, hints: Hints, context: CallContext): Promise<Target> {
  const { through } = context;
  const pointedAt = firstHolding(checkouts, [hints.projectRoot, hints.filePath]);
  const cameThrough = checkouts.find(({ id }) => id === through?.repository?.folderId);

  const choose = async (): Promise<Target["project"]> => {
    if (hints.project) return named(hints.project, checkouts, context);
    if (cameThrough && (pointedAt?.includes(cameThrough) ?? true)) return cameThrough.project;
    // A bridge whose relay is not connected, as a viewer's never is, still knows its repository.
    if (through?.repository && !pointedAt) return ofRepository(through.repository, context);
    return soleProject(pointedAt ?? checkouts) ?? lastProject ?? named(DEFAULT_PROJECT, [], context);
  };
  const project = await choose();

  const own = checkouts.filter((checkout) => checkout.project.id === project.id);
  const candidates =
    firstHolding(own, [hints.projectRoot, hints.filePath]) ??
    (cameThrough && own.includes(cameThrough) ? [cameThrough] : firstHolding(own, hints.mentioned ?? [])) ??
    own;
  const strayRoot = hints.projectRoot && !hints.project && !pointedAt && !through?.repository;
  return {
    project,
    checkout: candidates[0],
    candidates,
    lastProjectId: lastProject?.id,
    note: strayRoot
      ? "projectRoot is in no connected checkout, so it did not pick the project. Run `dejabug relay` there, or pass project."
      : undefined,
  };
}

/** For a call that needs a relay. */
export async function findCheckout(hints: Hints, context: CallContext): Promise<Target & { checkout: Checkout }> {
  const { checkout, ...target } = await findTarget(hints, context);
  if (checkout) return { ...target, checkout };
  throw new Failure(
    "no_relay",
    `You have no relay connected for the project ${target.project.name}. Run \`dejabug relay\` in its folder, with a key of yours for this workspace.`,
  );
}

/** For a call that runs something. Reading from the wrong clone is harmless, and running in it is not. */
export async function findCheckoutToRun(hints: Hints, context: CallContext): Promise<Target & { checkout: Checkout }> {
  const target = await findCheckout(hints, context);
  const doubt = doubtAbout(target);
  if (doubt) throw new Failure("ambiguous_checkout", doubt);
  return target;
}

export function doubtAbout({ project, candidates }: Target): string | undefined {
  if (candidates.length < 2) return undefined;
  const roots = candidates.slice(0, CHOICES_LISTED).map(({ root }) => root);
  return `${project.name} has several checkouts connected: ${roots.join(", ")}. Pass the one to run in as projectRoot.`;
}

/** For a call that stores something: makes the project if it is new, and remembers it as the caller's last. */
export async function useProject(
  { project, lastProjectId }: Target,
  { tenant, principal }: CallContext,
): Promise<ProjectRef> {
  const { id, name } = project.id
    ? { id: project.id, name: project.name }
    : await tenant.gate((gate) =>
        project.repository
          ? gate.ensureRepositoryProject(principal.workspace.id, project.repository)
          : gate.ensureNamedProject(principal.workspace.id, project.name),
      );
  if (id !== lastProjectId) await tenant.hub(principal.user.id, (hub) => hub.noteUse({ id, name }));
  return { id, name };
}

async function named(name: string, checkouts: Checkout[], { tenant }: CallContext): Promise<Target["project"]> {
  const matches: ProjectRef[] = await tenant.gate((gate) => gate.findProjects(name));
  if (matches.length > 1) throw ambiguous("That name fits several projects", matches);
  if (matches[0]) return matches[0];
  if (isProjectId(name))
    throw new Failure("not_found", "No project here has that id. Pass its name, or leave project out.");
  // An agent often calls a project by its folder, which need not be the repository's name.
  return soleProject(checkouts.filter((checkout) => folderNameOf(checkout) === name)) ?? { name };
}

async function ofRepository(repository: Repository, { tenant }: CallContext): Promise<Target["project"]> {
  const known = await tenant.gate((gate) => gate.findRepositoryProject(repository));
  return known ?? { name: repository.folderName, repository };
}

function firstHolding(checkouts: Checkout[], paths: (string | undefined)[]): Checkout[] | undefined {
  return paths.map((path) => (path ? checkoutsHolding(checkouts, path) : [])).find((holding) => holding.length > 0);
}

function soleProject(checkouts: Checkout[]): ProjectRef | undefined {
  const projects = [...new Map(checkouts.map(({ project }) => [project.id, project])).values()];
  if (projects.length > 1) throw ambiguous("You have several projects connected", projects);
  return projects[0];
}

function ambiguous(problem: string, projects: ProjectRef[]): Failure {
  const choices = projects.slice(0, CHOICES_LISTED).map(({ id, name }) => `${name} (${id})`);
  return new Failure("ambiguous_project", `${problem}: ${choices.join(", ")}. Pass one's name or id as project.`);
}

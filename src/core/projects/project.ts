import * as z from "zod";
import { Failure } from "../failure.ts";
import { wellFormed } from "../text/printable.ts";
import { normaliseRemote } from "./remote.ts";

export const ProjectRef = z.object({ id: z.string(), name: z.string() });
export type ProjectRef = z.infer<typeof ProjectRef>;

/** An alias is `remote:…`, `commit:…`, `folder:…` or `name:…`. Only a remote is sure to name one project. */
export const Project = ProjectRef.extend({
  aliases: z.array(z.string()),
  /** The project whose memory this one uses in place of its own, as a fork or a renamed repository does. */
  linkedTo: z.string().optional(),
});
export type Project = z.infer<typeof Project>;

/** Not made printable, which would give a known repository another name. */
const Name = z.string().overwrite(wellFormed);

/** How a relay describes the repository that it serves. */
export const Repository = z.object({
  /** Already normalised, so that credentials in it never leave the machine. */
  remote: Name.max(500).optional(),
  rootCommit: Name.max(64).optional(),
  folderId: Name.max(64),
  folderName: Name.min(1).max(255),
});
export type Repository = z.infer<typeof Repository>;

export function nameAlias(name: string): string {
  return `name:${normaliseRemote(name) ?? name.trim().normalize().toLowerCase()}`;
}

export function createNamedProject(id: string, name: string): Project {
  // A name given as a URL may carry credentials.
  return { id, name: normaliseRemote(name) ?? name.trim(), aliases: [nameAlias(name)] };
}

export function listAliases({ remote, rootCommit, folderId, folderName }: Repository): string[] {
  const commit = rootCommit ? [`commit:${rootCommit}`] : [];
  if (!remote) return [...(rootCommit ? commit : [`folder:${folderId}`]), nameAlias(folderName)];
  const names = remote.split("/").map((_, start, segments) => `name:${segments.slice(start).join("/")}`);
  return [`remote:${remote}`, ...commit, ...names];
}

/**
 * The project that a repository belongs to, among those that share any alias with it, oldest first.
 * A weaker alias never overrules a stronger one: forks share a root commit, and folders get reused.
 */
export function matchRepository(repository: Repository, candidates: Project[]): Project | undefined {
  const { remote, rootCommit, folderId } = repository;
  const find = (alias: string, lacking: string[]): Project | undefined =>
    candidates.find((each) => each.aliases.includes(alias) && !lacking.some((kind) => hasAliasKind(each, kind)));

  return (
    (remote ? find(`remote:${remote}`, []) : undefined) ??
    (rootCommit ? find(`commit:${rootCommit}`, remote ? ["remote"] : []) : undefined) ??
    find(`folder:${folderId}`, ["remote", "commit"]) ??
    listAliases(repository)
      .filter((alias) => alias.startsWith("name:"))
      .map((alias) => find(alias, ["remote", "commit", "folder"]))
      .find(Boolean)
  );
}

/** The project with this repository's name and aliases added. */
export function withRepository(project: Project, repository: Repository): Project {
  const { remote, folderName } = repository;
  // What a clone's folder is called says nothing of a repository that is already known.
  const isAnotherClone = !remote && (hasAliasKind(project, "commit") || hasAliasKind(project, "remote"));
  if (isAnotherClone) return project;
  return {
    ...project,
    name: remote ? remote.slice(remote.indexOf("/") + 1) : folderName,
    aliases: [...new Set([...project.aliases, ...listAliases(repository)])],
  };
}

function hasAliasKind(project: Project, kind: string): boolean {
  return project.aliases.some((alias) => alias.startsWith(`${kind}:`));
}

const STRONGEST_FIRST = ["remote:", "commit:", "folder:", "name:"];

/** Which kind of alias identifies a project. Lower is stronger. */
export function identityRank({ aliases }: Project): number {
  return STRONGEST_FIRST.findIndex((kind) => aliases.some((alias) => alias.startsWith(kind)));
}

/**
 * The candidate that is the same repository or name as a project from elsewhere. As in `matchRepository`, two are
 * compared by the strongest kind of alias that both have. A candidate of the same rank comes first. Any other must be
 * unclaimed, and a bare name must fit only one.
 */
export function findSameProject(
  project: Project,
  candidates: Project[],
  isUnclaimed: (candidate: Project) => boolean,
): Project | undefined {
  const rank = identityRank(project);
  const alike = candidates.filter((candidate) => {
    const kind = STRONGEST_FIRST[Math.max(rank, identityRank(candidate))];
    return candidate.aliases.some((alias) => kind && alias.startsWith(kind) && project.aliases.includes(alias));
  });
  const equal = alike.find((candidate) => identityRank(candidate) === rank);
  const isAmbiguous = STRONGEST_FIRST[rank] === "name:" && alike.length > 1;
  if (equal || isAmbiguous) return equal;
  return alike.filter(isUnclaimed).sort((a, b) => identityRank(a) - identityRank(b))[0];
}

export const ProjectSaved = z.object({
  type: z.literal("project_saved"),
  workspaceId: z.string(),
  project: Project,
  at: z.number(),
});
export type ProjectSaved = z.infer<typeof ProjectSaved>;

/** For a call that was under way when its project was deleted. */
export function projectDeleted(): Failure {
  const message = "The project has just been deleted, so nothing was stored. A new call starts a new one.";
  return new Failure("not_found", message);
}

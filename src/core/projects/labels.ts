import * as z from "zod";
import { type Project, ProjectRef } from "./project.ts";

// Two projects can have one name: the same path on two hosts, or two folders with no remote.

const COMMIT_DIGITS = 7;

/** A project, with what tells it from another of its name. */
export const DescribedProject = ProjectRef.extend({
  source: z.string(),
  /** Null while Postgres cannot count them. */
  errors: z.number().nullable(),
  last_error_at: z.string().nullable(),
});
export type DescribedProject = z.infer<typeof DescribedProject>;

/** What a project is known by, such as "github.com/acme/shop" or "first commit 3f9a1c2". */
export function describeSource({ aliases }: Project): string {
  const findAlias = (kind: string): string | undefined =>
    aliases.findLast((alias) => alias.startsWith(kind))?.slice(kind.length);
  const [remote, commit] = [findAlias("remote:"), findAlias("commit:")];
  if (remote) return remote;
  if (commit) return `first commit ${commit.slice(0, COMMIT_DIGITS)}`;
  return findAlias("folder:") ? "a folder with no commits" : "no repository";
}

/** Gives each project a name that no other has: its own, then with its source added, and failing that with its id. */
export function labelProjects(projects: Project[]): ProjectRef[] {
  const addSource = (project: Project): string => `${project.name} (${describeSource(project)})`;
  const byName = Map.groupBy(projects, ({ name }) => name);
  const bySource = Map.groupBy(projects, addSource);
  return projects.map((project) => {
    const { id, name } = project;
    if (byName.get(name)?.length === 1) return { id, name };
    return { id, name: bySource.get(addSource(project))?.length === 1 ? addSource(project) : `${name} (${id})` };
  });
}

/** Such as "github.com/acme/shop, 12 errors, the last on 2026-05-01". */
export function summariseProject({ source, errors, last_error_at }: DescribedProject): string {
  const count = errors !== null && `${errors} ${errors === 1 ? "error" : "errors"}`;
  return [source, count, last_error_at && `the last on ${last_error_at.slice(0, 10)}`].filter(Boolean).join(", ");
}

import type { Project } from "./project.ts";

const STRONGEST_FIRST = ["remote:", "commit:", "folder:", "name:"];

/** Which kind of alias identifies a project. Lower is stronger. */
export function identityRank({ aliases }: Project): number {
  return STRONGEST_FIRST.findIndex((kind) => aliases.some((alias) => alias.startsWith(kind)));
}

/**
 * The candidate that is the same repository or name as a project from elsewhere. As in `projectOf`, two are compared
 * by what identifies the weaker. Equals come first. Any other must be free, and a bare name must fit only one.
 */
export function findSameProject(
  project: Project,
  candidates: Project[],
  isFree: (candidate: Project) => boolean,
): Project | undefined {
  const rank = identityRank(project);
  const alike = candidates.filter((candidate) => {
    const kind = STRONGEST_FIRST[Math.max(rank, identityRank(candidate))];
    return candidate.aliases.some((alias) => kind && alias.startsWith(kind) && project.aliases.includes(alias));
  });
  const equal = alike.find((candidate) => identityRank(candidate) === rank);
  const isAmbiguous = STRONGEST_FIRST[rank] === "name:" && alike.length > 1;
  return equal ?? (isAmbiguous ? undefined : alike.filter(isFree).sort((a, b) => identityRank(a) - identityRank(b))[0]);
}

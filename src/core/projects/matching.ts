import type { Project } from "./project.ts";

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
  return (
    equal ?? (isAmbiguous ? undefined : alike.filter(isUnclaimed).sort((a, b) => identityRank(a) - identityRank(b))[0])
  );
}

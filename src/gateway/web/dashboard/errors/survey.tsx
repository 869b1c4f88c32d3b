import type { FC } from "hono/jsx";
import { unlessDefect } from "../../../../core/failure.ts";
import type { Standing } from "../../../../core/limits.ts";
import type { ProjectRef } from "../../../../core/projects/project.ts";
import { summarisedIds } from "../../../../db/errors/summaries.ts";
import type { Member } from "../member.tsx";

const SWEEPS_PER_PAGE = 25;

interface Survey {
  projects: ProjectRef[];
  standings: Standing[];
  /** False while errors that an earlier release stored are still on their way to the lists. */
  isComplete: boolean;
}

/** Comes before a list of errors is read, since it starts the backfill of each project that has had none. */
export async function survey({ tenant, journal }: Member): Promise<Survey> {
  const { workspaceId } = journal;
  const [{ projects, standings }, summarised] = await Promise.all([
    tenant.gate((gate) => gate.survey()),
    summarisedIds(journal),
  ]);
  const behind = projects.filter(({ id }) => !summarised.has(id));
  const ended = await Promise.all(
    behind
      .slice(0, SWEEPS_PER_PAGE)
      .map(({ id }) => tenant.memory(id, (memory) => memory.summarise(workspaceId, id)).catch(unlessDefect)),
  );
  return { projects, standings, isComplete: ended.filter(Boolean).length === behind.length };
}

export const Incomplete: FC<{ survey: Survey }> = ({ survey: { isComplete } }) =>
  isComplete ? null : (
    <p class="notice" role="status">
      Older errors are still being added. Reload in a moment to see them all.
    </p>
  );

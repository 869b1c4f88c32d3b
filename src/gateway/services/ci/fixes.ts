import type { Learned } from "../../../../durable-objects/memory/outcome-writer.ts";
import type { CiProof, CiRun } from "../../../core/ci/report.ts";
import { readObservations } from "../../../core/memory/observation.ts";
import type { ProjectRef, Repository } from "../../../core/projects/project.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { chooseProject, createActor } from "../choose-project.ts";
import { selectOffered } from "../memory/outcomes.ts";

/** Stores the changes with which a recorded run in CI ended errors. Gives the fixes that lookups will offer. */
export async function storeCiFixes(
  caller: Caller,
  repository: Repository,
  run: CiRun,
  proofs: CiProof[],
): Promise<{ project: Pick<ProjectRef, "name">; offered: Learned[] }> {
  const { project } = await chooseProject(caller, { repository });
  if (!project.id) return { project, offered: [] };
  const actor = createActor(caller, project.id);
  const observations = proofs.flatMap(({ commits, ...proof }) =>
    readObservations([proof])
      .slice(0, 1)
      .map((observation) => ({ ...observation, commits })),
  );
  const all: (Learned | undefined)[] = await tenantFor(caller).write(project.id, observations, (memory) =>
    memory.learnFromRun(actor, run, observations),
  );
  return { project, offered: selectOffered(all) };
}

import { type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import { ErrorRuns, PlacedRun } from "../../core/ci/runs.ts";
import type { Journal } from "../journal/sessions.ts";
import { CI_LISTS } from "../schema/index.ts";
import { asTenant, preferIndexOrder } from "../transaction.ts";

const TestedError = z.object({
  projectId: z.string(),
  signature: z.string(),
  headline: z.string(),
  ci: ErrorRuns.omit({ runs: true }),
});
export type TestedError = z.infer<typeof TestedError>;

const ProjectRun = z.object({ projectId: z.string(), run: PlacedRun });
export type ProjectRun = z.infer<typeof ProjectRun>;

interface CiRows {
  /** Each project's last run: on the default branch, if it has ever run there. */
  latest: ProjectRun[];
  /** As they stood at their last runs, the most recent first. Some may have lapsed since. */
  failing: TestedError[];
  flaky: TestedError[];
}

/** Each list is the top of its own index, so the cost does not grow with the errors that CI has ever seen. */
export async function readCiRows(journal: Journal, projectIds: string[], limit: number): Promise<CiRows> {
  const { settings, workspaceId } = journal;
  const ids = sql`${sql.param(projectIds)}::text[]`;
  const selectErrors = ({ where, order }: { where: SQL; order: SQL }): SQL => sql`
    select project_id as "projectId", signature, headline, ci from (
      select project_id, signature, (event -> 'ci') - 'runs' as ci from memory_events
      where workspace_id = ${workspaceId} and ${where} and project_id = any (${ids})
      order by ${order} desc limit ${limit}
    ) tested, lateral (
      select headline from error_summaries summary
      where workspace_id = ${workspaceId} and summary.project_id = tested.project_id
        and summary.signature between tested.signature and tested.signature
      order by summary.signature limit 1
    ) summary`;
  const { jobs } = CI_LISTS;
  const [, latest, failing, flaky] = await asTenant(settings, workspaceId, (db) => [
    preferIndexOrder(db),
    db.execute(sql`
      select id as "projectId", run from unnest(${ids}) id, lateral (
        select event #> '{job,runs,-1}' as run from memory_events
        where workspace_id = ${workspaceId} and project_id = id and ${jobs.where}
        order by ${jobs.isDefault} desc, ${jobs.position} desc limit 1
      ) job`),
    db.execute(selectErrors(CI_LISTS.failing)),
    db.execute(selectErrors(CI_LISTS.flaky)),
  ]);
  return {
    latest: z.array(ProjectRun).parse(latest.rows),
    failing: z.array(TestedError).parse(failing.rows),
    flaky: z.array(TestedError).parse(flaky.rows),
  };
}

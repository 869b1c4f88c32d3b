import { describeHistory, type History } from "../../../core/ci/history.ts";
import type { Standing } from "../../../core/ci/runs.ts";
import { isWeak } from "../../../core/errors/signature/sign.ts";
import { toDayNumber } from "../../../core/limits.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { type ProjectRun, readCiRows, type TestedError } from "../../../db/errors/ci.ts";
import { buildTrend } from "../../../db/errors/list.ts";
import { type Caller, journalFor } from "../caller.ts";

export const CI_ROWS = 100;

export interface CiError extends Omit<TestedError, "ci"> {
  project: string;
  test: string | undefined;
  /** Its failures in CI on each of the last days, today's last. */
  trend: number[];
}

export type FailingError = CiError & { since: NonNullable<Standing["failing"]> };
export type FlakyError = CiError & { flaky: NonNullable<Standing["flaky"]> };

export interface CiList<Row> {
  rows: Row[];
  /** There are more than `CI_ROWS`, and these are the ones that ran last. */
  isCut: boolean;
}

export interface CiState {
  /** The last run of each project that has had one, newest first. */
  latest: (ProjectRun & { project: string })[];
  /** The newest breakage first. */
  failing: CiList<FailingError>;
  /** The one that failed most often first. */
  flaky: CiList<FlakyError>;
}

/** What is failing and what is flaky, judged as a lookup's `history` is. `projects` are the workspace's own. */
export async function readCiState(caller: Caller, projects: ProjectRef[]): Promise<CiState> {
  const now = Date.now();
  const names = new Map(projects.map(({ id, name }) => [id, name]));
  const stored = await readCiRows(journalFor(caller), [...names.keys()], CI_ROWS + 1);
  const runs = new Map(stored.latest.map(({ projectId, run }) => [projectId, run]));
  const hasStatus = ({ projectId, ci }: TestedError, status: History["status"]): boolean => {
    const run = runs.get(projectId);
    // `isGreen` changes only the sentence, which is not used here.
    return !!run && describeHistory(ci.standing, { ...run, isGreen: false }, now).status === status;
  };
  const toRow = ({ ci: { test, days }, ...error }: TestedError): CiError => ({
    ...error,
    project: names.get(error.projectId) ?? "",
    test: test?.names.join(" > "),
    trend: buildTrend(toDayNumber(now), (day) => days.find((each) => each.day === day)?.failures ?? 0),
  });

  const failing = stored.failing.flatMap((error) => {
    const since = error.ci.standing.failing;
    return since && hasStatus(error, "failing") ? { ...toRow(error), since } : [];
  });
  // A weak signature can stand for a different bug in each run.
  const flakes = stored.flaky.flatMap((error) => {
    const { flaky } = error.ci.standing;
    return flaky && hasStatus(error, "flaky") && !isWeak(error.signature) ? { ...toRow(error), flaky } : [];
  });
  return {
    latest: stored.latest
      .map((each) => ({ ...each, project: names.get(each.projectId) ?? "" }))
      .sort((a, b) => b.run.at - a.run.at),
    failing: toList(failing, (a, b) => b.since.at - a.since.at),
    flaky: toList(flakes, (a, b) => b.flaky.failed - a.flaky.failed || a.flaky.runs - b.flaky.runs),
  };
}

function toList<Row>(rows: Row[], compare: (a: Row, b: Row) => number): CiList<Row> {
  return { rows: rows.slice(0, CI_ROWS).sort(compare), isCut: rows.length > CI_ROWS };
}

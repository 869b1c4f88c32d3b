import { maskCommand } from "./jobs.ts";
import type { ErrorRuns, Job, PlacedRun } from "./runs.ts";

const PASSES_LISTED = 50;
const MATCHES = ["test", "command", "other"] as const;

/** A commit at which CI saw a pass. */
export interface CiPass {
  commit: string;
  branch: string;
  isDefault: boolean;
  /** What passed: this failure's test or a job that has had the failure, the same command, or only another command. */
  match: (typeof MATCHES)[number];
  at: number;
}

/** Each commit once, the newest first. Other commands are listed only where CI has passed nothing closer. */
export function listPasses(jobs: Job[], error: ErrorRuns | undefined, command: string | undefined): CiPass[] {
  const runs = error?.runs ?? [];
  const findMatch = (job: Job): CiPass["match"] => {
    if (runs.some((run) => run.job === job.key)) return "test";
    return command !== undefined && maskCommand(command) === maskCommand(job.command) ? "command" : "other";
  };
  const passes: (PlacedRun & Pick<CiPass, "match">)[] = [
    ...runs.flatMap((run) => (run.result === "passed" && !run.isPending ? { ...run, match: MATCHES[0] } : [])),
    ...jobs.flatMap((job) => job.runs.flatMap((run) => (run.isGreen ? { ...run, match: findMatch(job) } : []))),
  ];
  // Another job may have failed with this error where one passed.
  const failed = new Set(runs.flatMap(({ result, commit }) => (result === "passed" ? [] : commit)));
  const sound = passes.filter(({ commit }) => !failed.has(commit));
  const close = sound.filter(({ match }) => match !== "other");
  const byCommit = new Map<string, CiPass>();
  for (const pass of (close.length > 0 ? close : sound).toSorted((a, b) => b.position - a.position)) {
    const { commit, branch, isDefault, match, at } = pass;
    if (!byCommit.has(commit)) byCommit.set(commit, { commit, branch, isDefault, match, at });
  }
  // A busy day of pull requests must not crowd out the default branch.
  const all = [...byCommit.values()];
  const kept = [true, false].flatMap((side) => all.filter((it) => it.isDefault === side).slice(0, PASSES_LISTED));
  return all.filter((pass) => kept.includes(pass));
}

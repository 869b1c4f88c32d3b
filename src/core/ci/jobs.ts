import { digest } from "../digest.ts";
import type { CiRun } from "./report.ts";
import { Checkout, compareRuns, type Job, type JobRun, nameLine } from "./runs.ts";

/** `jobs` is for the default branch, and as many again for the others. */
export const JOBS_KEPT = { jobs: 200, runs: 30, reports: 100 };
/** How many of a job's last attempts show how many reports the next will have. */
const ATTEMPTS_COMPARED = 3;
/** A commit's hash, a seed or a run's number in a command does not make it another job. */
const VOLATILE = /\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\d{5,}/g;
/** Nor do the options that say how results are reported. */
const REPORTING = / --(?:junit-?xml|junitfile|outputFile(?:\.\w+)?|(?:test-)?reporters?(?:-destination)?)[= ]\S+/g;

export function buildJobKey({ job, command, isDefault }: CiRun): string {
  return digest(JSON.stringify([job, maskCommand(command), isDefault])).slice(0, 32);
}

export function maskCommand(command: string): string {
  return command.replace(REPORTING, "").replace(/ --$/, "").replace(VOLATILE, "0");
}

export function hasReport(job: Job | undefined, { id }: CiRun): boolean {
  return job?.runs.some(({ reports }) => reports.includes(id)) ?? false;
}

/** Where a run's commit belongs among the job's, however late the run is. Ancestry decides, then time, then number. */
export function findPosition(job: Job | undefined, run: CiRun, now: number): number {
  const runs = job?.runs ?? [];
  const same = runs.find(({ commit }) => commit === run.commit);
  if (same) return same.position;
  const time = getCommitTime(run, now);
  const isEarlier = ({ commit, parent, committedAt, number = 0 }: JobRun): boolean =>
    run.ancestors.includes(commit) ||
    (parent !== run.commit && (committedAt - time || number - (run.number ?? number)) <= 0);
  const before = runs.findLast(isEarlier)?.position ?? Number.NEGATIVE_INFINITY;
  const after = runs.find(({ position }) => position > before)?.position ?? Number.POSITIVE_INFINITY;
  if (before < time && time < after) return time;
  return time <= before ? Math.min(before + 1, (before + after) / 2) : Math.max(after - 1, (before + after) / 2);
}

/** A commit that is dated in the future would stay the branch's last. */
function getCommitTime({ committedAt }: CiRun, now: number): number {
  return Math.min(committedAt ?? now, now);
}

/** Reports of one attempt and commit count as one run. A step that reports again has run its command again. */
function nameAttempt(job: Job | undefined, { attempt, commit, step, id }: CiRun): string {
  const shared = digest(`${attempt} ${commit}`).slice(0, 16);
  const isRetry = step && job?.runs.some((run) => run.attempt === shared && run.steps?.includes(step));
  return isRetry ? digest(id).slice(0, 16) : shared;
}

/** The job with this report added, and the attempt that the report is part of. */
export function addReport(
  job: Job | undefined,
  run: CiRun,
  { isGreen, testCount, failedTests }: Pick<JobRun, "isGreen" | "testCount" | "failedTests">,
  now: number,
): { job: Job; current: JobRun } {
  const attempt = nameAttempt(job, run);
  const earlier = job?.runs.find((each) => each.attempt === attempt);
  const current: JobRun = {
    ...Checkout.parse(run),
    attempt,
    position: findPosition(job, run, now),
    at: now,
    reports: [...(earlier?.reports ?? []), run.id].slice(-JOBS_KEPT.reports),
    steps: [...(earlier?.steps ?? []), run.step ?? []].flat().slice(-JOBS_KEPT.reports),
    isGreen: isGreen && (earlier?.isGreen ?? true),
    parent: run.ancestors[0],
    committedAt: getCommitTime(run, now),
    number: run.number,
    // Several reports of one attempt may each be of other tests.
    ...(!earlier && { testCount, failedTests }),
  };
  const all = [...(job?.runs ?? []).filter((each) => each !== earlier), current];
  const sorted = all.toSorted(compareRuns);
  const latest = all.toSorted((a, b) => a.at - b.at).slice(-JOBS_KEPT.runs);
  const kept = new Set([...latest, sorted.at(-1), sorted.findLast((each) => each.isGreen)]);
  const runs = sorted.filter((each) => kept.has(each));
  return { job: { key: buildJobKey(run), name: run.job, command: run.command, runs }, current };
}

/** Whether an attempt has as many reports as the ones before it had. Until then, a part of its matrix may yet fail. */
export function isComplete({ runs }: Job, run: JobRun): boolean {
  const before = runs.filter(({ at }) => at <= run.at).toSorted((a, b) => b.at - a.at);
  return before.slice(0, ATTEMPTS_COMPARED + 1).every(({ reports }) => reports.length <= run.reports.length);
}

/**
 * The runs, reported before this failure was known, that bear on it: those in which its tests passed on the same tree,
 * and the first green one of a later commit.
 */
export function findEarlierPasses(job: Job, failed: JobRun, tests: string[]): JobRun[] {
  const others = job.runs.filter((run) => run.attempt !== failed.attempt && isComplete(job, run));
  const hasPassed = ({ isGreen, testCount, failedTests }: JobRun): boolean => {
    if (testCount === undefined || failed.testCount === undefined) return isGreen;
    const isSpared = tests.length > 0 && !!failedTests?.length && !tests.some((test) => failedTests.includes(test));
    return testCount >= failed.testCount && (isGreen || isSpared);
  };
  const isLater = (run: JobRun): boolean => run.position > failed.position && nameLine(run) === nameLine(failed);
  const later = others.find((run) => run.tree !== failed.tree && run.isGreen && isLater(run));
  return [...others.filter((run) => run.tree === failed.tree && hasPassed(run)), ...(later ? [later] : [])];
}

import { DAY_MS, toDayNumber } from "../limits.ts";
import { compareRuns, type ErrorRun, type ErrorRuns, type Moment, nameLine, RESULTS, type Standing } from "./runs.ts";

// An error's runs in CI, and what they amount to. A line is the runs of one job on one branch or pull request.

/** Runs of the default branch have their own room, so that no number of pull requests displaces one. */
export const RUNS_KEPT = { onDefault: 30, elsewhere: 20, lines: 30, days: 30, sightings: 20 };
/** How long an error stays flaky after it last both passed and failed on one tree. */
export const FLAKY_MS = 30 * DAY_MS;
/** A job that has been silent for this long, while others ran, has been renamed or removed. */
export const SILENT_MS = 14 * DAY_MS;
/** A flake that fails this many times in a row is taken to be broken. */
const FAILURES_IN_A_ROW = 3;
const JOBS_NAMED = 3;

/** How a line's last failure began and ended. */
interface Streak {
  first: ErrorRun;
  last: ErrorRun;
  length: number;
  passBefore: ErrorRun | undefined;
  /** The pass that ended it, or else the line's latest run after it. */
  after: ErrorRun | undefined;
}

export function isFailure({ result }: ErrorRun): boolean {
  return result === "failed" || result === "retried";
}

function isPass({ result, isPending }: ErrorRun): boolean {
  return result === "retried" || (result === "passed" && !isPending);
}

function isSameLine(a: ErrorRun, b: ErrorRun): boolean {
  return a.job === b.job && nameLine(a) === nameLine(b);
}

function listStreaks(runs: ErrorRun[]): Streak[] {
  const lines = Map.groupBy(runs, (run) => `${run.job} ${nameLine(run)}`);
  return [...lines.values()].flatMap((all) => {
    const line = all.filter(({ isPending }) => !isPending);
    const end = line.findLastIndex(isFailure);
    const start = line.slice(0, end).findLastIndex(isPass);
    const failures = line.slice(start + 1, end + 1).filter(isFailure);
    const [first, last] = [failures[0], failures.at(-1)];
    const after = line.slice(end).find(isPass) ?? line.slice(end + 1).at(-1);
    return first && last ? { first, last, length: failures.length, passBefore: line[start], after } : [];
  });
}

function isOpen({ after }: Streak): boolean {
  return after === undefined || after.result === "unknown";
}

/** For each line, the last position at which a run can still tell something of this error. */
export function listWatches({ runs }: ErrorRuns): { job: string; line: string; until: number }[] {
  return listStreaks(runs).map((streak) => ({
    job: streak.last.job,
    line: nameLine(streak.last),
    until: streak.after && !isOpen(streak) ? streak.after.position : Number.MAX_SAFE_INTEGER,
  }));
}

/** The failure that a run would end, or contradict on the same tree. Any other run that lacks the error is not kept. */
export function findFailureBefore(runs: ErrorRun[], run: ErrorRun): ErrorRun | undefined {
  const before = runs.findLast(
    (each) => isSameLine(each, run) && each.position <= run.position && (isFailure(each) || isPass(each)),
  );
  if (before?.result === "failed") return before;
  return runs.findLast((each) => each.job === run.job && each.tree === run.tree && isFailure(each));
}

/** The failure that this run has just ended with other code, if it has. */
export function findEndedFailure({ runs }: ErrorRuns, run: ErrorRun): ErrorRun | undefined {
  const { last, after } = listStreaks(runs).find((streak) => isSameLine(streak.last, run)) ?? {};
  return after?.attempt === run.attempt && after.result === "passed" && last?.tree !== run.tree ? last : undefined;
}

interface Addition {
  run: ErrorRun;
  /** With a failure: earlier passes that bear on it, its test, and whether a sighting was stored too. */
  passes?: ErrorRun[];
  test?: ErrorRuns["test"];
  isSighted?: boolean;
}

/** Undefined when the run changes nothing. */
export function addErrorRun(known: ErrorRuns | undefined, added: Addition, now: number): ErrorRuns | undefined {
  const { run, passes = [], test = known?.test, isSighted } = added;
  const stored = known?.runs ?? [];
  const findAttempt = ({ job, attempt }: ErrorRun): ErrorRun | undefined =>
    stored.find((each) => each.job === job && each.attempt === attempt);
  const earlier = findAttempt(run);
  const isOutweighed = earlier && RESULTS.indexOf(earlier.result) < RESULTS.indexOf(run.result);
  if (isOutweighed && !earlier.isPending && !isFailure(run)) return undefined;
  const merged = isOutweighed ? { ...earlier, isPending: run.isPending } : run;
  const others = [...stored.filter((each) => each !== earlier), ...passes.filter((pass) => !findAttempt(pass))];
  const runs = trimRuns([...others, merged].toSorted(compareRuns));

  const lastFailure = isFailure(run) ? toMoment(run) : known?.standing.lastFailure;
  if (!lastFailure) return undefined;
  const count = Number(isFailure(run));
  const { failures = 0, unsighted = 0 } = known?.standing ?? {};
  const counts = { failures: failures + count, unsighted: unsighted + (isSighted ? 0 : count) };
  const standing = { ...counts, lastFailure, ...judgeRuns(runs, now) };
  return { test, runs, days: countDay(known?.days ?? [], toDayNumber(now), count), standing };
}

function countDay(days: ErrorRuns["days"], today: number, count: number): ErrorRuns["days"] {
  const failures = (days.find(({ day }) => day === today)?.failures ?? 0) + count;
  const before = days.filter(({ day }) => day < today && day > today - RUNS_KEPT.days);
  return failures > 0 ? [...before, { day: today, failures }] : before;
}

/** Keeps the latest runs, and however old they are, those that say since when the default branch fails or passes. */
function trimRuns(runs: ErrorRun[]): ErrorRun[] {
  const streaks = listStreaks(runs);
  const telling = runs
    .filter((run) => isFailure(run) || isPass(run) || run.isPending || streaks.some(({ after }) => after === run))
    .toSorted((a, b) => b.at - a.at);
  const kept = new Set([
    ...telling.filter(({ isDefault }) => isDefault).slice(0, RUNS_KEPT.onDefault),
    ...telling.filter(({ isDefault }) => !isDefault).slice(0, RUNS_KEPT.elsewhere),
    ...streaks
      .filter(({ last }) => last.isDefault)
      .toSorted((a, b) => Number(isOpen(b)) - Number(isOpen(a)) || b.last.at - a.last.at)
      .slice(0, RUNS_KEPT.lines)
      .flatMap(({ passBefore, first, last, after }) => [passBefore, first, last, after]),
  ]);
  return runs.filter((run) => kept.has(run));
}

/** The runs on each tree that one job has lately both passed and failed, oldest first. */
function listMixedRuns(runs: ErrorRun[], now: number): ErrorRun[] {
  return [...Map.groupBy(runs, ({ job, tree }) => `${job} ${tree}`).values()]
    .filter((same) => same.some(isFailure) && same.some(isPass) && same.some(({ at }) => now - at < FLAKY_MS))
    .flat()
    .toSorted((a, b) => a.at - b.at);
}

function judgeRuns(runs: ErrorRun[], now: number): Pick<Standing, "failing" | "ended" | "flaky"> {
  const mixed = listMixedRuns(runs, now);
  const [failed, lastMixed] = [mixed.filter(isFailure).length, mixed.at(-1)];

  const onDefault = runs.filter(({ isDefault }) => isDefault);
  const newest = Math.max(...onDefault.map(({ at }) => at));
  const streaks = listStreaks(onDefault);
  const getLastTime = ({ last, after }: Streak): number => (after ?? last).at;
  const wasFlaky = ({ last }: Streak): boolean => mixed.some(({ job }) => job === last.job);
  const isChance = (streak: Streak): boolean => streak.length < FAILURES_IN_A_ROW && wasFlaky(streak);
  const open = streaks
    .filter((streak) => isOpen(streak) && !isChance(streak) && newest - getLastTime(streak) < SILENT_MS)
    .toSorted((a, b) => compareRuns(a.first, b.first));
  const endings = streaks.flatMap((streak) => (streak.after && !isOpen(streak) ? streak.after : []));
  const ending = endings
    .filter((run) => streaks.every(({ last }) => last.position <= run.position))
    .toSorted(compareRuns)
    .at(-1);
  const failedAt = Math.min(...streaks.map(({ first }) => first.at));
  const trusted = mixed.filter(({ isDefault, at }) => isDefault || at < failedAt);
  const isOverruled = listMixedRuns(trusted, now).length === 0;

  return {
    failing: open[0] && {
      ...toMoment(open[0].first),
      lastAt: Math.max(...open.map(getLastTime)),
      jobs: [...new Set(open.map(({ last }) => last.jobName))].slice(0, JOBS_NAMED),
      isUnsure: open.every(({ after }) => after),
      wasFlaky: open.some(wasFlaky),
    },
    ended: ending && { ...toMoment(ending), wasSkipped: ending.result === "skipped" },
    flaky: lastMixed && { ...toMoment(lastMixed), failed, runs: failed + mixed.filter(isPass).length, isOverruled },
  };
}

function toMoment({ branch, pullRequest, commit, head, url, at }: ErrorRun): Moment {
  return { branch, pullRequest, commit: head ?? commit, url, at };
}

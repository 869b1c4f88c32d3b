import { addErrorRun, findEndedFailure, findFailureBefore, RUNS_KEPT } from "../../src/core/ci/error-runs.ts";
import { isFlaky } from "../../src/core/ci/history.ts";
import {
  addReport,
  buildJobKey,
  findEarlierPasses,
  findPosition,
  hasReport,
  isComplete,
} from "../../src/core/ci/jobs.ts";
import type { CiOutcome, CiRun } from "../../src/core/ci/report.ts";
import { type ErrorRun, type ErrorRuns, type Job, type JobRun, nameLine, PlacedRun } from "../../src/core/ci/runs.ts";
import { isWeak } from "../../src/core/errors/signature/sign.ts";
import type { Actor } from "../../src/core/memory/events.ts";
import type { RunFailure } from "../../src/core/memory/failures.ts";
import { findTested } from "../../src/core/memory/lookup.ts";
import { addOrigin, type Observation } from "../../src/core/memory/observation.ts";
import { MAX_PROOFS } from "../../src/core/protocol/proof.ts";
import type { EventLog } from "./event-log.ts";
import type { MemoryStore } from "./memory-store.ts";
import type { Learned, OutcomeWriter } from "./outcome-writer.ts";

const FAILED_TESTS_KEPT = 20;
/** Each costs the command line a search of its checkout. */
const TEXTS_GIVEN = 20;

export interface CiFailure {
  failure: RunFailure;
  wasRetried: boolean;
}

type RecognisedOutcome = Omit<CiOutcome, "failures"> & { failures: CiFailure[] };

export interface RunToRecord {
  actor: Actor;
  run: CiRun;
  outcome: RecognisedOutcome;
  /** At the storage limit, only the jobs and errors that CI has reported before are brought up to date. */
  hasRoom: boolean;
}

/** An error that a run may end. Its test is looked for in JUnit reports, or else by `text` in the output. */
export interface WatchedError {
  signature: string;
  test: ErrorRuns["test"];
  text: string | undefined;
}

/** An error that failed in this job and branch, and that this run's code has ended. */
export interface EndedError {
  signature: string;
  lastFailure: ErrorRun;
  /** The pass may be chance. */
  isFlaky: boolean;
  /** Given for as many as one run can learn the fix of. */
  text?: string | undefined;
}

/** The change that ended an error, and the commits that made it. */
export type CiObservation = Observation & { commits: string[] };

interface Recording {
  job: Job;
  current: JobRun;
  hasRoom: boolean;
  /** The errors that this run has been stored as failing with. */
  written: Set<string>;
}

/** Turns a run in CI into events: one for its job, and one for each error that it has or ends. */
export class CiWriter {
  readonly #store: MemoryStore;
  readonly #log: EventLog;
  readonly #outcomes: OutcomeWriter;

  constructor(store: MemoryStore, log: EventLog, outcomes: OutcomeWriter) {
    this.#store = store;
    this.#log = log;
    this.#outcomes = outcomes;
  }

  listWatched(run: CiRun, withTexts: boolean): WatchedError[] {
    const { ci, index } = this.#store;
    const key = buildJobKey(run);
    const position = findPosition(ci.findJob(key)?.job, run, Date.now());
    return ci.listWatched(key, nameLine(run), position).map((signature, at) => {
      const test = ci.readError(signature)?.test;
      return { signature, test, text: test && withTexts && at < TEXTS_GIVEN ? index.readText(signature) : undefined };
    });
  }

  /** A repeat changes nothing. */
  record({ actor, run, outcome, hasRoom }: RunToRecord): EndedError[] {
    const { ci } = this.#store;
    const [key, at] = [buildJobKey(run), Date.now()];
    const stored = ci.findJob(key);
    if (hasReport(stored?.job, run) || (!stored && !hasRoom)) return [];
    const { job, current } = addReport(stored?.job, run, { ...outcome, failedTests: listFailedTests(outcome) }, at);
    const signature = stored?.signature ?? ci.chooseSignature(key, run.isDefault);
    this.#log.append({ ...actor, type: "ran", signature, at, job });

    const failed = Map.groupBy(outcome.failures, ({ failure }) => findTested(failure, this.#store).signature);
    const written = new Set<string>();
    for (const failures of failed.values()) this.#addFailure(actor, { job, current, hasRoom, written }, failures);

    const isPending = !isComplete(job, current) || undefined;
    const ended = ci.listWatched(key, nameLine(run), current.position).flatMap((watched) => {
      if (written.has(watched)) return [];
      return (
        this.#addAbsence(actor, watched, { ...toErrorRun(job, current, judge(watched, outcome)), isPending }) ?? []
      );
    });
    const readText = (each: EndedError): string | undefined => this.#store.index.readText(each.signature);
    return ended.map((each, index) => (index < MAX_PROOFS ? { ...each, text: readText(each) } : each));
  }

  /**
   * Stores the fixes of errors that this run is recorded as having ended, and of no others. So `observed` rests on a
   * failure and a pass that memory holds, and the fix's branch is that of the pass.
   */
  learn(actor: Actor, run: CiRun, observations: CiObservation[]): (Learned | undefined)[] {
    const job = this.#store.ci.findJob(buildJobKey(run))?.job;
    const passed = job?.runs.find(({ reports }) => reports.includes(run.id));
    if (!job || !passed) return [];
    const { branch, pullRequest, isDefault, url } = passed;
    const supported = observations.flatMap(({ commits, ...observation }) => {
      const known = this.#store.ci.readError(findTested(observation, this.#store).signature);
      const failure = known && findEndedFailure(known, toErrorRun(job, passed, "passed"));
      if (!failure || isWeak(observation.signature)) return [];
      const fix = addOrigin(observation.fix, { commits, branch, pullRequest, isDefault, url });
      return { ...observation, fix, failedAt: failure.at };
    });
    return this.#outcomes.observe(actor, supported);
  }

  #addFailure(actor: Actor, { job, current, hasRoom, written }: Recording, failures: CiFailure[]): void {
    const [first] = failures;
    // Found again, since an earlier failure of this run may have made its record.
    const signature = first && findTested(first.failure, this.#store).signature;
    if (!signature || written.has(signature)) return;
    const known = this.#store.ci.readError(signature);
    if (!known && !hasRoom) return;
    written.add(signature);

    // An error that fails for months stores its text only the first times.
    const isSighted = hasRoom && (known?.standing.failures ?? 0) < RUNS_KEPT.sightings;
    const sighting = { failures: [first.failure], reproCommand: job.command, witness: {}, isNoReturn: true };
    if (isSighted) this.#outcomes.sightRun(actor, sighting, []);

    const tests = failures.flatMap(({ failure }) => failure.gist?.test ?? []);
    const result = failures.every(({ wasRetried }) => wasRetried) ? "retried" : "failed";
    const run = toErrorRun(job, current, result);
    const passes = findEarlierPasses(job, current, tests).map((pass) => toErrorRun(job, pass, "passed"));
    const ci = addErrorRun(known, { run, passes, test: first.failure.gist?.identity, isSighted }, current.at);
    if (ci) this.#log.append({ ...actor, type: "tested", signature, at: current.at, ci });
  }

  #addAbsence(actor: Actor, signature: string, run: ErrorRun): EndedError | undefined {
    const known = this.#store.ci.readError(signature);
    const ci = known && findFailureBefore(known.runs, run) && addErrorRun(known, { run }, run.at);
    if (!ci) return undefined;
    this.#log.append({ ...actor, type: "tested", signature, at: run.at, ci });
    const lastFailure = isWeak(signature) ? undefined : findEndedFailure(ci, run);
    if (!lastFailure) return undefined;
    // Away from the default branch a flake counts, whatever that branch has shown.
    const isKnownFlake = run.isDefault ? isFlaky(ci.standing, run.at) : !!ci.standing.flaky;
    // A red rerun may not show which tests passed, yet it lacked this failure.
    const wasAbsent = known.runs.some(
      ({ job, tree, result }) => job === run.job && tree === lastFailure.tree && result === "unknown",
    );
    return { signature, lastFailure, isFlaky: isKnownFlake || wasAbsent };
  }
}

/** Undefined unless the list is whole. */
function listFailedTests({ failures, testCount }: RecognisedOutcome): string[] | undefined {
  const tests = failures.flatMap(({ failure }) => failure.gist?.test ?? []);
  const isWhole = testCount !== undefined && tests.length === failures.length && tests.length <= FAILED_TESTS_KEPT;
  return isWhole ? tests : undefined;
}

/** What a run shows of an error that it did not fail with. */
function judge(signature: string, { isGreen, passed, skipped }: RecognisedOutcome): ErrorRun["result"] {
  if (passed.includes(signature)) return "passed";
  if (!isGreen) return "unknown";
  return skipped.includes(signature) ? "skipped" : "passed";
}

function toErrorRun({ key, name }: Job, run: JobRun, result: ErrorRun["result"]): ErrorRun {
  return { ...PlacedRun.parse(run), job: key, jobName: name, result };
}

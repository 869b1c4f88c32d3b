import { Failure } from "../../core/failure.ts";
import { findError, toErrorKey } from "../../core/memory/error-key.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import { readVersions } from "../proof/compare.ts";
import type { RunLimits } from "../proof/execute.ts";
import { COLD_RUN, HANG } from "../proof/experiment.ts";
import { hashSnapshot, type Snapshot } from "../proof/snapshot.ts";
import { CannotRunFromCopy, runInParallel, type TreeRun, type TreeRunner } from "../proof/tree-runner.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { findPassedTests, narrowCommand } from "../runners/failed-tests.ts";
import { isCommit, nameTree } from "./commits.ts";
import type { FollowedFailure } from "./followed.ts";

/** Until a pass has been timed. A run that stops at its first failure can be far shorter than one that passes. */
const UNTIMED_HANG_MS = 30_000;
const WORTH_FORKING_MS = 400;
const RUNS_AT_ONCE = 2;
/** A test that fails half the time fails this many runs in a row once in 64. */
const AGREEING_RUNS = 6;

/** `bad` fails in the way that is followed, and `other` in another way or by not ending. `absent` lacks the test. */
export type Outcome = "good" | "bad" | "other" | "absent";

/** The same files gave two outcomes. */
export class Unsteady extends Failure {
  readonly tree: Snapshot;

  constructor(tree: Snapshot) {
    super("unavailable", `Runs of ${nameTree(tree)} disagreed with each other, so the search cannot be trusted.`);
    this.tree = tree;
  }
}

export interface RunSetup extends RunLimits {
  root: Root;
  runner: TreeRunner;
  command: Command;
  onProgress(line: string): void;
}

interface RunOptions {
  /** Stops a run that takes far longer than the others. */
  mayHang?: boolean;
  /** The tree to name in the progress line. */
  shown?: Snapshot;
  runner?: TreeRunner | undefined;
}

/** Runs commands in the scratch copy, counts the runs and reports progress. */
export class Runs {
  count = 0;
  /** What the runs are for, in the progress line. */
  purpose = "checking that it fails";
  /** Removes ignored files before each run. */
  isWithoutIgnored = false;
  readonly setup: RunSetup;
  /** How long each run took that ended by itself. */
  readonly #times: number[] = [];
  #hasPassed = false;

  constructor(setup: RunSetup) {
    this.setup = setup;
  }

  /** Whether runs take long enough to be worth a further copy, and a new copy need not build for long. */
  get isWorthForking(): boolean {
    const [firstMs = 0, lastMs = 0] = [this.#times[0], this.#times.at(-1)];
    return lastMs > WORTH_FORKING_MS && firstMs < COLD_RUN.times * lastMs + COLD_RUN.ms;
  }

  async run(tree: Snapshot, command: Command, options: RunOptions = {}): Promise<TreeRun> {
    const { mayHang = false, shown = tree, runner = this.setup.runner } = options;
    const { signal, onProgress, timeoutMs: limitMs } = this.setup;
    onProgress(`Run ${++this.count}${isCommit(shown) ? `, on ${nameTree(shown)}` : ""}: ${this.purpose}.`);
    if (this.isWithoutIgnored) await runner.removeIgnored();
    const hangMs = Math.max(HANG.times * Math.max(0, ...this.#times), this.#hasPassed ? HANG.leastMs : UNTIMED_HANG_MS);
    const timeoutMs = mayHang && !this.isWithoutIgnored ? Math.min(hangMs, limitMs) : limitMs;
    const run = await runner.run(tree, command, { timeoutMs, signal });
    if (!run.wasStopped) this.#times.push(Date.now() - run.startedAt);
    this.#hasPassed ||= run.exitCode === 0;
    return run;
  }
}

export type Failures = [FollowedFailure, ...FollowedFailure[]];

/**
 * Says whether a tree has the failure. Of several failures it follows those that began last: once a tree lacks some of
 * them, the others are dropped, since "is this mine?" is about the newest.
 */
export class Tester {
  readonly runs: Runs;
  followed: Failures;
  /** Files that every tree is given, such as a test that older commits lack. */
  carried: Snapshot["files"] = [];
  /** How many runs had been made when the first tree without the failure was found. */
  endsKnownAt: number | undefined;
  /** The last way in which a tree failed otherwise. */
  lastOther: string | undefined;
  /** How many runs have had the failure. */
  #failedRuns = 2;
  readonly #first: TreeRun;
  /** The command, perhaps limited to the tests that failed. */
  #command: Command;
  /** The failures that this command was limited to. */
  #all: Failures;
  readonly #outcomes = new Map<string, Outcome>();

  constructor(runs: Runs, command: Command, tree: Snapshot, first: TreeRun, failures: Failures) {
    this.runs = runs;
    this.followed = failures;
    this.#all = failures;
    this.#first = first;
    this.#command = command;
    this.#outcomes.set(this.#toKey(tree), "bad");
  }

  /** Runs only a tree that has not been run yet. */
  async test(tree: Snapshot): Promise<Outcome> {
    const key = this.#toKey(tree);
    const outcome = this.#outcomes.get(key) ?? (await this.#run(tree));
    this.#outcomes.set(key, outcome);
    if (outcome === "good" || outcome === "absent") this.endsKnownAt ??= this.runs.count;
    return outcome;
  }

  /** Runs a tree again, and throws unless it agrees with itself. */
  async confirm(tree: Snapshot): Promise<void> {
    const expected = await this.test(tree);
    let outcome = await this.#run(tree);
    // Some other test may be flaky.
    if (outcome === "other" && expected !== "other") outcome = await this.#run(tree);
    if (outcome !== expected) throw new Unsteady(tree);
  }

  /** Confirms each, two at a time if that is quicker. Runs that disagree may have interfered, so more are then made singly. */
  async confirmAll(trees: Snapshot[]): Promise<void> {
    let left = trees;
    if (this.runs.isWorthForking && !this.runs.isWithoutIgnored) {
      const expected: Outcome[] = [];
      for (const tree of trees) expected.push(await this.test(tree));
      const tasks = trees.map(
        (tree, at) => async (runner: TreeRunner) => (await this.#run(tree, runner)) === expected[at],
      );
      left = (await runInParallel(this.runs.setup.runner, tasks, RUNS_AT_ONCE)) ? [] : [...trees, ...trees];
    }
    for (const tree of left) await this.confirm(tree);
  }

  /** Of failures in several files, follows those of the first, if they still fail in `tree` when run without the rest. */
  async narrowToOneFile(tree: Snapshot): Promise<void> {
    const [first, ...rest] = this.followed;
    const { root, command } = this.runs.setup;
    if (this.#command === command || this.#all.every(({ file }) => file === first.file)) return;
    const kept: Failures = [first, ...rest.filter(({ file }) => file === first.file)];
    const errors = kept.map(({ error }) => error);
    const narrowed = await narrowCommand(root, command, errors);
    const run = narrowed && (await this.runs.run(this.withCarried(tree), narrowed, { shown: tree }));
    if (!narrowed || !run || !kept.every((failure) => failure.isIn(run))) return;
    [this.#command, this.#all, this.followed] = [narrowed, kept, kept];
  }

  /** Runs a tree that has the failure until so many runs have had it that chance is ruled out. */
  async confirmFailing(tree: Snapshot): Promise<void> {
    this.runs.purpose = "ruling out chance";
    while (this.#failedRuns < AGREEING_RUNS) await this.confirm(tree);
  }

  followOnlyFirst(): FollowedFailure {
    this.followed = [this.followed[0]];
    return this.followed[0];
  }

  withCarried({ commit, files }: Snapshot): Snapshot {
    const entries = [...new Map([...files, ...this.carried])];
    return { commit, files: entries.sort(([a], [b]) => (a < b ? -1 : 1)) };
  }

  /** An old tree may lack the command's program or its folder, and a partial clone may lack the tree's files. */
  #run(tree: Snapshot, runner?: TreeRunner): Promise<Outcome> {
    return this.#runAndJudge(tree, runner).catch((error: unknown) => {
      if (!(error instanceof CannotRunFromCopy || (error instanceof Failure && error.code === "not_found")))
        throw error;
      this.lastOther = error.message;
      return "other";
    });
  }

  async #runAndJudge(bare: Snapshot, runner?: TreeRunner): Promise<Outcome> {
    const tree = this.withCarried(bare);
    const paths = [...new Set(this.#all.flatMap(({ file }) => file ?? []))];
    const files = await readVersions(this.runs.setup.root, tree, paths);
    const missing = this.#all.filter((failure) => failure.isTestMissing(files));
    const present = this.followed.filter((failure) => !missing.includes(failure));
    if (present.length === 0) return "absent";

    // A runner may refuse a command that names a test which is not there.
    const command = missing.length > 0 ? this.runs.setup.command : this.#command;
    const mayHang = this.followed[0].error.testName !== undefined || [...this.#outcomes.values()].includes("good");
    const run = await this.runs.run(tree, command, { mayHang, shown: bare, runner });
    const failing = present.filter((failure) => failure.isIn(run));
    const gone = present.filter((failure) => !failing.includes(failure));
    const passed = await this.#selectPassed(gone, run, command);
    const absent = this.followed.filter((failure) => missing.includes(failure));
    for (const [outcome, [first, ...rest]] of [
      ["good", passed],
      ["absent", absent],
      ["bad", failing],
    ] as const) {
      if (!first) continue;
      this.followed = [first, ...rest];
      if (outcome === "bad") this.#failedRuns++;
      return outcome;
    }
    this.lastOther = run.wasStopped ? "it does not end" : run.recognition.errors[0].headline;
    return "other";
  }

  /** A run that fails shows a pass only by naming it, or by failing with nothing but what failed beside it at first. */
  async #selectPassed(gone: FollowedFailure[], run: TreeRun, command: Command): Promise<FollowedFailure[]> {
    if (run.wasStopped || gone.length === 0) return [];
    if (run.exitCode === 0) return gone;
    const failing = selectFailingErrors(run.recognition.errors);
    const known = selectFailingErrors(this.#first.recognition.errors);
    const isAllKnown = failing.every((error) => findError(known, toErrorKey(error)));
    const errors = gone.map(({ error }) => error).filter((error) => !findError(failing, toErrorKey(error)));
    const output = run.output.whole;
    const passed = isAllKnown
      ? errors
      : await findPassedTests(this.runs.setup.root, { command, errors }, { command, output });
    return gone.filter(({ error }) => passed.includes(error));
  }

  #toKey(tree: Snapshot): string {
    return `${this.runs.isWithoutIgnored} ${hashSnapshot(this.withCarried(tree))}`;
  }
}

import type { RecognisedError } from "../../core/errors/recognition.ts";
import { isWeak } from "../../core/errors/signature/sign.ts";
import { shrink } from "../../core/fixes/shrink.ts";
import { findError, toErrorKey } from "../../core/memory/error-key.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import { findNewlyLoaded } from "../connected/loads.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { narrowCommand } from "../runners/failed-tests.ts";
import type { FixedError } from "./build-proofs.ts";
import type { Pass } from "./cases.ts";
import type { RunLimits } from "./execute.ts";
import { applyOnly, asText, findAdaptations, GROUPINGS, type Hunk, isTestEdit, treeWithOnly } from "./hunks.ts";
import { type CandidateFix, describeUnread, ruleOutTestEdits, type Unproven, unproven } from "./judge.ts";
import {
  CannotRunFromCopy,
  measureParallelism,
  type RunTask,
  runInParallel,
  type TreeRun,
  type TreeRunner,
} from "./tree-runner.ts";
import { recogniseErrors } from "./watch.ts";

/** How many runs must agree. For a test that fails half the time, 6 agree by chance once in 64, and 8 once in 256. */
const RUNS = { least: 6, enough: 8 };
/** A first run this much slower than the real one has built something, which every further copy would build again. */
const COLD_RUN = { times: 2, ms: 1_000 };
/** In a shorter run most of the time is the runner's start, so running fewer tests would gain little. */
const WORTH_NARROWING_MS = 1_000;
/** The budget for finding the needed hunks. */
export const MINIMIZING = { runs: 200, ms: 20 * 60_000 };
/** A run this much slower than usual counts as hung. Part of a change can loop for ever where the whole does not. */
export const HANG = { times: 5, leastMs: 5_000 };

const OUTSIDE =
  "It also passes without the change, in a scratch copy. So it is flaky, or the cause was outside the tree: an install, a service, a submodule, or an ignored file such as .env or build output.";
const FLAKY =
  "With the change it failed that way again, in a scratch copy. So it is flaky, or depends on something outside the tree.";

export interface ExperimentSetup {
  root: Root;
  runner: TreeRunner;
  /** The grants allow this command. */
  command: Command;
  limits: RunLimits;
}

/** Finds out whether a change is what fixed a failure, and which of its hunks, by running without them. */
export class Experiment {
  /** How many runs have agreed that the change is the fix. */
  runs = 0;
  readonly #setup: ExperimentSetup;
  readonly #change: CandidateFix;
  readonly #pass: Pass;
  /** Every error of the original failure. */
  readonly #known: RecognisedError[];
  readonly #results = new Map<string, TreeRun>();
  /** The granted command, or that command limited to the tests that failed. */
  #command: Command;
  /** The hunks kept in a run "without the change": the edits to tests, unless those alter how it fails. */
  #baseline: Hunk[] = [];
  /** The errors that every run without the change has had, and no run with it. */
  #errors: RecognisedError[] = [];
  #leastRuns = RUNS.least;
  /** It has both failed and passed without the change. */
  #isFlaky = false;
  /** Parallel runs have disagreed, as when they share a port or a database. */
  #haveRunsInterfered = false;
  #time = { lastMs: 0, longestMs: 0 };

  constructor(setup: ExperimentSetup, change: CandidateFix, pass: Pass) {
    this.#setup = setup;
    this.#change = change;
    this.#pass = pass;
    this.#known = selectFailingErrors(recogniseErrors(change.failure));
    this.#command = setup.command;
  }

  /**
   * Runs the command without the change and with it, by turns, until chance is ruled out. Then it adds runs while they
   * would end before `until`, which is 0 when nobody is waiting. Returns why the change is not the fix, or undefined if
   * it is. A later call continues where this one stopped.
   */
  async control(until: number): Promise<Unproven | undefined> {
    const rejection = this.runs === 0 ? await this.#begin(until) : undefined;
    if (rejection) return rejection;
    while (this.runs < this.#leastRuns || (this.runs < RUNS.enough && Date.now() + this.#time.lastMs < until)) {
      const isWithout = this.runs % 2 === 0;
      const run = await this.#run(isWithout ? this.#baseline : this.#change.hunks);
      this.#errors = this.#errors.filter((error) => (isWithout ? failsWith(run, error) : this.#isFixed(run, [error])));
      if (this.#errors[0] !== this.#change.errors[0]) return isWithout ? this.#blameOutsideCause() : unproven(FLAKY);
      this.runs++;
    }
    return undefined;
  }

  /** Finds the hunks that each error needs. Undefined when that takes too many runs. */
  async minimize(): Promise<FixedError[] | undefined> {
    const [errors, { hunks }] = [this.#errors, this.#change];
    const until = Date.now() + MINIMIZING.ms;
    let [runs, isOverBudget] = [0, false];
    const fixes = async (subset: Hunk[], ended: RecognisedError[]): Promise<boolean> => {
      const known = this.#results.get(this.#toCacheKey(subset));
      isOverBudget ||= !known && (++runs > MINIMIZING.runs || Date.now() > until);
      return !isOverBudget && this.#isFixed(known ?? (await this.#run(subset)), ended);
    };
    const keep = (some: Hunk[], ended: RecognisedError[]): Promise<Hunk[]> =>
      shrink(some, GROUPINGS, (subset) => fixes(subset, ended));

    let needed = await keep(hunks, errors);
    const narrowed = this.#command;
    if (narrowed !== this.#setup.command && needed.length < hunks.length) {
      // Check with the full command, since the hunks that were left out may be what kept the other tests passing.
      this.#command = this.#setup.command;
      if (!this.#isFixed(await this.#run(needed), errors)) needed = await keep(hunks, errors);
      else this.#command = narrowed;
    }
    if (isOverBudget) return undefined;

    // Errors are told apart by whole files only, since two that need hunks of the same file are seldom different bugs.
    const byFile = [...new Set(needed.map(({ file }) => file))].map((file) => needed.filter((it) => it.file === file));
    const unneeded = hunks.filter((hunk) => !needed.includes(hunk));
    const fixed: FixedError[] = [];
    const completed = new Map<string, Hunk[]>();
    for (const error of errors) {
      const own = (errors.length > 1 ? await shrink(byFile, [], (some) => fixes(some.flat(), [error])) : byFile).flat();
      const adaptations = findAdaptations(own, unneeded);
      const adapted = hunks.filter((hunk) => own.includes(hunk) || adaptations.includes(hunk));
      const kept = (await fixes(adapted, [error])) ? adapted : own;
      const complete = completed.get(this.#toCacheKey(kept)) ?? (await this.#withNewImports(kept));
      completed.set(this.#toCacheKey(kept), complete);
      fixed.push({ error, hunks: complete });
    }
    return fixed;
  }

  /** Adds the new files that a fix imports. A run can pass without one, by using what an earlier run built from it. */
  async #withNewImports(fix: Hunk[]): Promise<Hunk[]> {
    const { hunks } = this.#change;
    const added = hunks.filter((hunk) => !hunk.file.before && !fix.includes(hunk));
    const loaded = await findNewlyLoaded(this.#setup.root, applyOnly(fix).map(asText), applyOnly(added).map(asText));
    return hunks.filter((hunk) => fix.includes(hunk) || loaded.includes(hunk.file.path));
  }

  async #begin(until: number): Promise<Unproven | undefined> {
    const { root, command } = this.#setup;
    const isSlow = this.#pass.durationMs > WORTH_NARROWING_MS;
    const narrowed = isSlow ? await narrowCommand(root, command, this.#change.errors) : undefined;
    if (narrowed) {
      this.#command = narrowed;
      const rejection = await this.#runFirst(until).catch((error: unknown) => {
        if (error instanceof CannotRunFromCopy) return unproven(error.message);
        throw error;
      });
      if (this.#isFlaky) return rejection;
      if (!rejection && this.#errors.length === this.#change.errors.length) return undefined;
      // The test may fail only after other tests, or by chance. More runs of the full command tell which.
      [this.#command, this.#leastRuns, this.runs] = [command, RUNS.enough, 0];
    }
    return this.#runFirst(until);
  }

  /** The first run without the change and the first with it. If time is short, the others too, in parallel. */
  async #runFirst(until: number): Promise<Unproven | undefined> {
    const { hunks, errors } = this.#change;
    const [error] = errors;
    this.#baseline = hunks.filter(isTestEdit);
    const { result, atOnce } = await measureParallelism(() => this.#run(this.#baseline));
    let without = result;
    if (!failsWith(without, error) && this.#baseline.length > 0) {
      const stillFails =
        without.exitCode !== 0 && without.recognition.errors.some((it) => it.testName === error.testName);
      without = await this.#run([]);
      if (failsWith(without, error) && !stillFails) return ruleOutTestEdits(this.#baseline);
      this.#baseline = [];
    }
    if (without.exitCode === 0 && !failsWith(without, error)) return this.#blameOutsideCause();
    const isShortOfTime = until > 0 && Date.now() + (this.#leastRuns - 1) * this.#time.lastMs > until;
    const isCold = this.#time.lastMs > COLD_RUN.times * this.#pass.durationMs + COLD_RUN.ms;
    if (isShortOfTime && !isCold && !this.#haveRunsInterfered && atOnce > 1 && failsWith(without, error)) {
      if (await this.#runRestInParallel(without, atOnce)) return undefined;
      if (this.#isFlaky) return this.#blameOutsideCause();
    }

    const withChange = await this.#run(hunks);
    this.#errors = errors.filter((each) => failsWith(without, each) && !failsWith(withChange, each));
    if (!this.#isFixed(withChange, [error])) {
      const { errors: printed } = withChange.recognition;
      if (!this.#change.failure.isReproduced && findError(printed, toErrorKey(error))) return unproven(FLAKY);
      if (withChange.wasStopped) throw new CannotRunFromCopy("it did not end in time there.");
      throw new CannotRunFromCopy(`what passes here fails there (${printed[0].headline}).`);
    }
    if (this.#errors[0] !== error) {
      const instead = without.wasStopped ? "does not end" : `fails with: ${without.recognition.errors[0].headline}`;
      return unproven(
        `Without the change that error does not come back, so it is flaky or its cause was outside the tree. Instead the command ${instead}`,
      );
    }
    this.runs = 2;
    return undefined;
  }

  /** Whether all the runs agree that the change is the fix. If not, they may have interfered, and none counts. */
  async #runRestInParallel(first: TreeRun, atOnce: number): Promise<boolean> {
    const { hunks, errors: all } = this.#change;
    const [[error], errors] = [all, all.filter((each) => failsWith(first, each))];
    // Parallel runs slow each other down.
    const timeoutMs = Math.min(2 * this.#estimateHangMs(), this.#setup.limits.timeoutMs);
    const without: RunTask = async (runner) => {
      const run = await this.#runIn(runner, this.#baseline, timeoutMs);
      this.#isFlaky ||= run.exitCode === 0 && !failsWith(run, error);
      return errors.every((each) => failsWith(run, each));
    };
    const withChange: RunTask = async (runner) => {
      const run = await this.#runIn(runner, hunks, timeoutMs);
      // The runs interfered, or the test is flaky. More runs tell which.
      if (failsWith(run, error)) this.#leastRuns = RUNS.enough;
      const isFixed = this.#isFixed(run, errors);
      if (isFixed) this.#results.set(this.#toCacheKey(hunks), run);
      return isFixed;
    };
    const tasks = Array.from({ length: this.#leastRuns - 1 }, (_, index) => (index % 2 === 0 ? withChange : without));
    this.#haveRunsInterfered = !(await runInParallel(this.#setup.runner, tasks, atOnce));
    if (!this.#haveRunsInterfered) [this.#errors, this.runs] = [errors, tasks.length + 1];
    return !this.#haveRunsInterfered;
  }

  /** Whether a run has none of these errors, and no error that the original failure did not have. */
  #isFixed(run: TreeRun, ended: RecognisedError[]): boolean {
    if (run.wasStopped || ended.some((error) => failsWith(run, error))) return false;
    const isKnown = (error: RecognisedError): boolean => findError(this.#known, toErrorKey(error)) !== undefined;
    return run.exitCode === 0 || selectFailingErrors(run.recognition.errors).every(isKnown);
  }

  #blameOutsideCause(): Unproven {
    return unproven(OUTSIDE + describeUnread(this.#change.unread));
  }

  async #run(hunks: Hunk[]): Promise<TreeRun> {
    const { runner, limits } = this.#setup;
    // The first run in a copy may have to build everything.
    const hangMs = this.#results.size < 2 ? limits.timeoutMs : this.#estimateHangMs();
    const run = await this.#runIn(runner, hunks, Math.min(hangMs, limits.timeoutMs));
    const lastMs = Date.now() - run.startedAt;
    this.#time = { lastMs, longestMs: Math.max(this.#time.longestMs, run.wasStopped ? 0 : lastMs) };
    this.#results.set(this.#toCacheKey(hunks), run);
    return run;
  }

  #runIn(runner: TreeRunner, hunks: Hunk[], timeoutMs: number): Promise<TreeRun> {
    const tree = treeWithOnly(this.#pass.tree, this.#change.files, hunks);
    return runner.run(tree, this.#command, { ...this.#setup.limits, timeoutMs });
  }

  #estimateHangMs(): number {
    return Math.max(HANG.times * Math.max(this.#time.longestMs, this.#pass.durationMs), HANG.leastMs);
  }

  #toCacheKey(hunks: Hunk[]): string {
    return `${this.#command === this.#setup.command} ${hunks.map((hunk) => this.#change.hunks.indexOf(hunk))}`;
  }
}

/** Whether a run failed with this error. A weak signature cannot be told from another, so any failure counts for it. */
function failsWith({ exitCode, wasStopped, recognition: { errors } }: TreeRun, error: RecognisedError): boolean {
  if (wasStopped) return false;
  if (isWeak(error.signature)) return exitCode !== 0;
  return findError(errors, toErrorKey(error)) !== undefined && (exitCode !== 0 || errors[0].type !== undefined);
}

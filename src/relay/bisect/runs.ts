import { withinDeadline } from "../../core/deadline.ts";
import type { RunLimits } from "../proof/execute.ts";
import { HANG } from "../proof/experiment.ts";
import type { Snapshot } from "../proof/snapshot.ts";
import type { TreeRun, TreeRunner } from "../proof/tree-runner.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { isCommit, nameTree } from "./commits.ts";

/** Until a pass has been timed. A run that stops at its first failure can be far shorter than one that passes. */
const UNTIMED_HANG_MS = 30_000;
const WORTH_SECOND_COPY_MS = 200;
/** About how many runs' time a long search saves by making two at once. */
const RUNS_SAVED_BY_PAIRS = 5;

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
  /** Cleared once two runs at a time may have disturbed each other. */
  mayPair = true;
  readonly setup: RunSetup;
  /** How long each run took that ended by itself. */
  readonly #times: number[] = [];
  #hasPassed = false;
  #copying: Promise<void> | undefined;
  #second: TreeRunner | undefined;

  constructor(setup: RunSetup) {
    this.setup = setup;
  }

  /** The runner for a second run at the same time, if its copy is ready and worth using. */
  get second(): TreeRunner | undefined {
    return this.mayPair && !this.isWithoutIgnored && this.#isWorthPairing() ? this.#second : undefined;
  }

  /** This copy is waited for only briefly, so a project that is slow to copy, or has no room for another, is run in one. */
  startSecondCopy(): void {
    if (!this.#isWorthPairing()) return;
    this.#copying ??= this.setup.runner.fork().then(
      (runner) => {
        this.#second = runner;
      },
      () => {},
    );
  }

  /** Whether the second copy is ready within the time of half a run. */
  async waitForSecond(): Promise<boolean> {
    if (this.#copying) await withinDeadline(this.#copying, (this.#times.at(-1) ?? 0) / 2);
    return this.second !== undefined;
  }

  async close(): Promise<void> {
    await Promise.all([this.setup.runner.close(), this.#copying?.then(() => this.#second?.close())]);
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

  /** Runs must take long enough, and a new copy, which may need a build as the first run did, must save more than that took. */
  #isWorthPairing(): boolean {
    const [firstMs = 0, lastMs = 0] = [this.#times[0], this.#times.at(-1)];
    return lastMs > WORTH_SECOND_COPY_MS && firstMs - lastMs < RUNS_SAVED_BY_PAIRS * lastMs;
  }
}

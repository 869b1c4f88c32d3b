import { selectFailingErrors } from "../../core/memory/failures.ts";
import type { Conclusion } from "../../core/protocol/bisect.ts";
import { formatCount } from "../../core/text/counted.ts";
import type { Snapshot } from "../proof/snapshot.ts";
import type { TreeRun } from "../proof/tree-runner.ts";
import type { Command } from "../run/command.ts";
import { narrowCommand } from "../runners/failed-tests.ts";
import { FollowedFailure, openFailedRun } from "./followed.ts";
import type { Runs } from "./runs.ts";
import { type Failures, Tester } from "./tester.ts";

// Whether the working tree passes, fails every time or is flaky. A search means something only if it fails every time.

export const MAX_FOLLOWED = 10;
/** A command is repeated `most` times, or `least` times once that has taken `ms`. */
const REPEATS = { least: 3, most: 10, ms: 15_000 };
const RUNS_ALONE = 5;

export interface Start {
  /** Every failure of the first run that failed. */
  failures: FollowedFailure[];
  /** A conclusion, or what to search with. */
  found: Conclusion | Tester;
  notes?: string[];
}

/** The runs of the user's own command on the working tree, and of its failed tests alone. */
export class Steadiness {
  readonly #runs: Runs;
  readonly #tree: Snapshot;
  readonly #whole: TreeRun[] = [];

  constructor(runs: Runs, tree: Snapshot) {
    this.#runs = runs;
    this.#tree = tree;
  }

  /** Before a long search in pairs, the second run is put off, since those pairs show most flaky tests too. */
  async check(isSearchLong: boolean): Promise<Start> {
    const { root, command, timeoutMs } = this.#runs.setup;
    await this.#repeat(() => this.#whole.some(({ exitCode }) => exitCode !== 0));
    const first = this.#whole.find(({ exitCode }) => exitCode !== 0);
    if (!first) {
      const reason = `It passed ${formatCount(this.#whole.length, "run")} in a row, in a scratch copy of this tree.`;
      return { failures: [], found: { verdict: "passes", reason } };
    }
    if (first.wasStopped) {
      const reason = `It did not end in ${timeoutMs / 1000} s, so there is no failure to follow. Allow it more time, or give the test a time limit of its own.`;
      return { failures: [], found: { verdict: "unknown", reason } };
    }

    const failedRun = await openFailedRun(root, command, this.#tree, first);
    const [primary, ...others] = selectFailingErrors(first.recognition.errors);
    const failures: Failures = [await FollowedFailure.from(failedRun, primary)];
    for (const error of others.slice(0, MAX_FOLLOWED - 1)) failures.push(await FollowedFailure.from(failedRun, error));
    if (this.#whole.length > 1) return { failures, found: await this.measure(failures[0]) };

    this.#runs.startSecondCopy();
    const narrowed = await this.#narrow(failures);
    const alone = narrowed && (await this.#runs.run(this.#tree, narrowed));
    if (narrowed && alone && failures.every((failure) => failure.isIn(alone)))
      return { failures, found: new Tester(this.#runs, narrowed, this.#tree, first, failures) };

    if (isSearchLong && !narrowed && failures.length === 1 && (await this.#runs.waitForSecond())) {
      const found = new Tester(this.#runs, command, this.#tree, first, failures);
      found.unrepeated = this.#tree;
      return { failures, found };
    }

    const second = await this.#runWhole();
    const [steady, ...rest] = failures.filter((failure) => failure.isIn(second));
    if (!steady) return { failures, found: await this.measure(failures[0]) };
    const notes = alone?.exitCode === 0 ? ["The test passes alone, and fails when the others run too."] : [];
    return { failures, notes, found: new Tester(this.#runs, command, this.#tree, first, [steady, ...rest]) };
  }

  /** For a failure that has come and gone. `doubt` is the reason to give if it does not do so on this tree. */
  async measure(failure: FollowedFailure, doubt = "It fails in another way each time."): Promise<Conclusion> {
    this.#runs.purpose = "counting how often it fails";
    await this.#repeat(() => false);
    const [failed, runs] = [this.#whole.filter((run) => failure.isIn(run)).length, this.#whole.length];
    const isSameEachTime = failed === runs;
    const isDifferentEachTime = failed === 1 && this.#whole.every(({ exitCode }) => exitCode !== 0);
    if (isSameEachTime || isDifferentEachTime) return { verdict: "unknown", reason: doubt };

    const passes_alone = await this.#passesAlone(failure);
    const alone = passes_alone
      ? " Alone the test passed every time, so other tests may disturb it."
      : " The test also fails alone.";
    const reason = `It failed this way in ${failed} of ${runs} runs of the same files.${passes_alone === undefined ? "" : alone}`;
    return { verdict: "flaky", reason, flaky: { failed, runs, passes_alone } };
  }

  async #passesAlone(failure: FollowedFailure): Promise<boolean | undefined> {
    const narrowed = await this.#narrow([failure]);
    if (!narrowed) return undefined;
    this.#runs.purpose = "running the test alone";
    for (let count = 0; count < RUNS_ALONE; count++) {
      const run = await this.#runs.run(this.#tree, narrowed);
      if (run.exitCode !== 0) return failure.isIn(run) ? false : undefined;
    }
    return true;
  }

  #narrow(failures: FollowedFailure[]): Promise<Command | undefined> {
    const { root, command } = this.#runs.setup;
    const errors = failures.map(({ error }) => error);
    return narrowCommand(root, command, errors);
  }

  async #repeat(isEnough: () => boolean): Promise<void> {
    const [until, least] = [Date.now() + REPEATS.ms, this.#whole.length + REPEATS.least];
    const isDone = (count: number): boolean => count >= REPEATS.most || (count >= least && Date.now() > until);
    while (!isEnough() && !isDone(this.#whole.length)) await this.#runWhole();
  }

  async #runWhole(): Promise<TreeRun> {
    const run = await this.#runs.run(this.#tree, this.#runs.setup.command);
    this.#whole.push(run);
    return run;
  }
}

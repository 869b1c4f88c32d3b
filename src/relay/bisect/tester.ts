import { Failure } from "../../core/failure.ts";
import { findError, toErrorKey } from "../../core/memory/error-key.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import { readVersions } from "../proof/compare.ts";
import { hashSnapshot, type Snapshot } from "../proof/snapshot.ts";
import { CannotRunFromCopy, type TreeRun, type TreeRunner } from "../proof/tree-runner.ts";
import type { Command } from "../run/command.ts";
import { findPassedTests, narrowCommand } from "../runners/failed-tests.ts";
import { nameTree } from "./commits.ts";
import type { FollowedFailure } from "./followed.ts";
import type { Runs } from "./runs.ts";

/** A test that fails half the time fails this many runs in a row once in 64. */
const AGREEING_RUNS = 6;

/** `bad` fails in the way that is followed, and `other` in another way or by not ending. `absent` lacks the test. */
export type Outcome = "good" | "bad" | "other" | "absent";

/** The same files gave two outcomes. */
export class Unsteady extends Failure {
  constructor(tree: Snapshot) {
    super("unavailable", `Runs of ${nameTree(tree)} disagreed with each other, so the search cannot be trusted.`);
  }
}

/** A run that is still to be judged, or why there was none. `missing` are the failures whose tests the tree lacks. */
type Attempt = { run: TreeRun; command: Command; missing: FollowedFailure[] } | "absent" | Failure;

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
  /** How often two trees were tested at once. */
  pairs = 0;
  /** The working tree, if its second run was put off so that the search could start. */
  unrepeated: Snapshot | undefined;
  /** Two runs have passed side by side, so one does not make the other fail. */
  #hasPairPassed = false;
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

  /** Runs two trees at once if it can, so that `test` then has their outcomes. */
  async testPair(newer: Snapshot, older: Snapshot): Promise<void> {
    if ([newer, older].some((tree) => this.#outcomes.has(this.#toKey(tree)))) return;
    const outcomes = await this.#runPair(newer, older);
    if (!outcomes) return;
    const [ofNewer, ofOlder] = outcomes;
    if (ofNewer !== "other") this.#outcomes.set(this.#toKey(newer), ofNewer);
    if (ofOlder !== "other") this.#outcomes.set(this.#toKey(older), ofOlder);
    this.pairs++;
    // The failure was fixed and came back, or else it is flaky.
    if (ofNewer === "good" && ofOlder === "bad")
      for (const tree of [newer, older, older, newer]) await this.confirm(tree);
  }

  /** Runs a tree again, and throws unless it agrees with itself. */
  async confirm(tree: Snapshot): Promise<void> {
    const expected = await this.test(tree);
    let outcome = await this.#run(tree);
    // Some other test may be flaky.
    if (outcome === "other" && expected !== "other") outcome = await this.#run(tree);
    if (outcome !== expected) throw new Unsteady(tree);
  }

  /** Confirms each, two at a time where that is safe. If a pair disagrees, more runs are made singly. */
  async confirmAll(trees: Snapshot[]): Promise<void> {
    const [one, other, ...rest] = trees;
    // A pair could repeat an outcome that an earlier pair caused, unless both of its runs are to pass.
    const isSafe =
      this.#hasPairPassed || this.pairs === 0 || (one === other && one && (await this.test(one)) === "good");
    if (!one || !other || !isSafe || !this.runs.second) {
      for (const tree of trees) await this.confirm(tree);
      return;
    }
    const expected = [await this.test(one), await this.test(other)];
    const outcomes = await this.#runPair(one, other);
    if (outcomes?.every((outcome, at) => outcome === expected[at])) return this.confirmAll(rest);
    this.runs.mayPair = false;
    await this.confirmAll([...trees, one, other]);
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
    // Its run may have failed because of the other in its pair.
    if (this.pairs > 0) await this.confirm(tree);
    while (this.#failedRuns < AGREEING_RUNS + (this.unrepeated ? 1 : 0)) await this.confirm(tree);
  }

  followOnlyFirst(): FollowedFailure {
    this.followed = [this.followed[0]];
    return this.followed[0];
  }

  withCarried({ commit, files }: Snapshot): Snapshot {
    const entries = [...new Map([...files, ...this.carried])];
    return { commit, files: entries.sort(([a], [b]) => (a < b ? -1 : 1)) };
  }

  async #run(tree: Snapshot): Promise<Outcome> {
    return this.#judge(await this.#attempt(tree));
  }

  /** Undefined when there is no second copy to use. A failure of another kind, such as a port in use, ends pairing. */
  async #runPair(one: Snapshot, other: Snapshot): Promise<[Outcome, Outcome] | undefined> {
    const { second } = this.runs;
    if (!second) return undefined;
    const attempts = [this.#attempt(one), this.#attempt(other, second)] as const;
    // Both end before an error is thrown, since the copies are then removed.
    await Promise.allSettled(attempts);
    const outcomes: [Outcome, Outcome] = [await this.#judge(await attempts[0]), await this.#judge(await attempts[1])];
    if (outcomes.includes("other")) this.runs.mayPair = false;
    this.#hasPairPassed ||= outcomes.every((outcome) => outcome === "good");
    return outcomes;
  }

  async #attempt(bare: Snapshot, runner?: TreeRunner): Promise<Attempt> {
    const tree = this.withCarried(bare);
    const paths = [...new Set(this.#all.flatMap(({ file }) => file ?? []))];
    try {
      const files = await readVersions(this.runs.setup.root, tree, paths);
      const missing = this.#all.filter((failure) => failure.isTestMissing(files));
      if (this.followed.every((failure) => missing.includes(failure))) return "absent";
      // A runner may refuse a command that names a test which is not there.
      const command = missing.length > 0 ? this.runs.setup.command : this.#command;
      const mayHang = this.followed[0].error.testName !== undefined || [...this.#outcomes.values()].includes("good");
      return { run: await this.runs.run(tree, command, { mayHang, shown: bare, runner }), command, missing };
    } catch (error) {
      // An old tree may lack the command's program or its folder, and a partial clone may lack the tree's files.
      if (error instanceof CannotRunFromCopy || (error instanceof Failure && error.code === "not_found")) return error;
      throw error;
    }
  }

  /** One at a time, since an outcome can change which failures are followed. */
  async #judge(attempt: Attempt): Promise<Outcome> {
    if (attempt === "absent") return attempt;
    if (attempt instanceof Failure) {
      this.lastOther = attempt.message;
      return "other";
    }
    const { run, command, missing } = attempt;
    const present = this.followed.filter((failure) => !missing.includes(failure));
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

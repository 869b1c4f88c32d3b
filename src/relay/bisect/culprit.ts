import { quote } from "../../core/debug/quote.ts";
import { isAmongTests, isMismatch } from "../../core/fixes/substance.ts";
import type { Conclusion } from "../../core/protocol/bisect.ts";
import { formatCount } from "../../core/text/counted.ts";
import { listDifferences, readVersions } from "../proof/compare.ts";
import type { Hunk } from "../proof/hunks.ts";
import type { Snapshot } from "../proof/snapshot.ts";
import type { Root } from "../root.ts";
import { type BreakingHunks, findBreakingHunks, showHunks } from "./breaking-hunks.ts";
import { describeCommit, findMergeBase, isCommit, listLine, listParents, nameTree, toTree } from "./commits.ts";
import { type Boundary, findBoundary, listStepsBack } from "./search.ts";
import type { Tester } from "./tester.ts";
import { describeChangedDependencies, describeChangedLfsFiles } from "./unrestored.ts";

/** The two sides of a boundary are run again `most` times, or as few as `least` where the total would pass `within`. */
const CONFIRMING = { least: 2, most: 4, within: 12 };
/** A test that fails half the time puts one pair in four out of order, so three pairs tell as much as one repeat. */
const PAIRS_FOR_A_REPEAT = 3;
const CANDIDATES_SHOWN = 10;

/** From a place where a failure begins, to the change that brought it and the hunks that matter. */
export class CulpritFinder {
  readonly #tester: Tester;
  readonly #root: Root;
  readonly #working: Snapshot;
  #isTestCarried = false;
  #searchRuns = 0;

  constructor(tester: Tester, working: Snapshot) {
    this.#working = working;
    this.#tester = tester;
    this.#root = tester.runs.setup.root;
  }

  async explain(line: Snapshot[], { bad, good = line.length }: Boundary): Promise<Conclusion> {
    const [after, before] = [line[bad], line[good]];
    if (!after || !before || good > bad + 1) return this.#listCandidates(line.slice(bad, good));
    const inBranch = await this.#searchMergedBranch(before, after);
    if (inBranch) return inBranch;
    await this.#confirm(before, after);

    const isAbsent = (await this.#tester.test(before)) === "absent";
    const cut = isAbsent ? undefined : await findBreakingHunks(this.#tester, before, after);
    const isNewCheck = !cut || (cut.hunks.length > 0 && cut.hunks.every((hunk) => this.#onlyAddsToTest(hunk)));
    if (!isNewCheck || this.#isTestCarried) return this.#blame(before, after, cut ?? { hunks: [], notes: [] });
    // No run has passed, so the test may fail only because it reads a later version of its data.
    const lfs = await describeChangedLfsFiles(this.#root, after, this.#working);
    const since = `It fails the same way since its test came, with ${nameTree(after)}.`;
    if (lfs) return { verdict: "unknown", reason: `${since} ${lfs} The cause may be there.` };
    return this.#followNewTest(line.slice(bad), before, after);
  }

  /** A merge is to blame only when each of its parents is free of the failure. */
  async #searchMergedBranch(before: Snapshot, merge: Snapshot): Promise<Conclusion | undefined> {
    if (!isCommit(merge) || !isCommit(before)) return undefined;
    for (const parent of await listParents(this.#root, merge.commit)) {
      this.#tester.runs.purpose = "trying a merged branch";
      if (parent === before.commit || (await this.#tester.test(toTree(parent))) !== "bad") continue;
      const base = await findMergeBase(this.#root, parent, before.commit);
      const line = base ? (await listLine(this.#root, parent, base)).map(toTree) : [];
      const boundary = await findBoundary(this.#tester, line, []);
      if (boundary.good !== undefined) return this.explain(line, boundary);
    }
    return undefined;
  }

  /** A flaky test leads a search to some boundary too. One that fails by turns cannot pass twice in a row. */
  async #confirm(before: Snapshot, after: Snapshot): Promise<void> {
    const { runs, endsKnownAt = runs.count, unrepeated, pairs } = this.#tester;
    const { least, most, within } = CONFIRMING;
    const count = Math.max(least, Math.min(most, within - (runs.count - endsKnownAt)));
    const sides = count > least ? [before, before, after, after].slice(0, count) : [before, after];
    const putOff = unrepeated && (count < most || pairs < PAIRS_FOR_A_REPEAT) ? [unrepeated] : [];
    runs.purpose = "ruling out chance";
    await this.#tester.confirmAll([...sides, ...putOff]);
    this.#searchRuns = runs.count - endsKnownAt - putOff.length;
  }

  /** The failure came with its test. Older code is given that test, to see whether the bug is older too. */
  async #followNewTest(line: Snapshot[], before: Snapshot, after: Snapshot): Promise<Conclusion> {
    const tester = this.#tester;
    const { file, error } = tester.followOnlyFirst();
    const paths = (await listDifferences(this.#root, before, after)).filter((it) => it === file || isAmongTests(it));
    const { carried } = tester;
    tester.carried = [...carried, ...(await readVersions(this.#root, after, paths))];
    this.#isTestCarried = true;
    tester.runs.purpose = "trying the new test on older code";
    const outcome = await tester.test(before);
    if (outcome === "good") await this.#confirm(before, after);
    if (outcome === "bad") {
      const boundary = await findBoundary(tester, line, listStepsBack(line.length));
      if (boundary.good !== undefined) {
        const older = await this.explain(line, boundary);
        const note = `The test came later, with ${nameTree(after)}, and was run on the older code.`;
        return { ...older, notes: [note, ...(older.notes ?? [])] };
      }
      await tester.confirmFailing(before);
      // A test that crashes in its own lines says nothing about the code.
      const isOwnFault = !isMismatch(error) && paths.some((path) => error.locations[0]?.file.endsWith(path));
      const extent = `as far back as ${nameTree(line[boundary.bad] ?? before)}`;
      const meaning = `The test is new, and fails the same way on the committed code, ${extent}. It shows an old bug, or expects what the code never did.`;
      const dependencies = await describeChangedDependencies(this.#root, line[boundary.bad] ?? before, after);
      const notes = dependencies ? [dependencies] : [];
      if (!isCommit(after) && !isOwnFault) return { verdict: "preexisting", reason: meaning, notes };
      tester.carried = carried;
      const added = await findBreakingHunks(tester, before, after);
      return this.#blame(before, after, {
        ...added,
        notes: [isOwnFault ? "The new test itself crashes." : meaning, ...notes],
      });
    }
    await tester.confirmFailing(after);
    const cut = await findBreakingHunks(tester, before, after);
    const note = `The test came with this change. On the code before it, it ${outcome === "good" ? "passes" : "fails in another way"}.`;
    return this.#blame(before, after, { ...cut, notes: [note, ...cut.notes] });
  }

  #onlyAddsToTest({ file, edit }: Hunk): boolean {
    const onlyAdds = typeof edit !== "string" && edit.every(({ removed }) => removed.length === 0);
    return onlyAdds && file.path === this.#tester.followed[0].file && isAmongTests(file.path);
  }

  async #blame(before: Snapshot, after: Snapshot, cut: BreakingHunks): Promise<Conclusion> {
    const { diff, notes = [] } = await showHunks(this.#root, cut);
    const dependencies = await describeChangedDependencies(this.#root, before, after);
    if (dependencies) notes.push(`${dependencies} If those are out of date, install them and try again.`);
    if (isCommit(after)) {
      const reason = `It fails this way at ${nameTree(after)}, and not at its parent.`;
      const commit = await describeCommit(this.#root, after.commit);
      return { verdict: "commit", reason, commit, diff, search_runs: this.#searchRuns, notes };
    }
    const base = isCommit(before) ? "at HEAD" : "on the files of its last pass, which the diff starts from";
    return {
      verdict: "uncommitted",
      reason: `It fails this way with the uncommitted change, and not ${base}.`,
      diff,
      notes,
    };
  }

  async #listCandidates(trees: Snapshot[]): Promise<Conclusion> {
    const commits = trees.filter(isCommit);
    const shown = commits.slice(0, CANDIDATES_SHOWN).map(({ commit }) => describeCommit(this.#root, commit));
    const own = commits.length < trees.length ? "the uncommitted change or " : "";
    const reason = `It began with ${own}one of ${formatCount(commits.length, "commit")}, which cannot be told apart because they fail in another way (${quote(this.#tester.lastOther ?? "", 300)}).`;
    const [newest, oldest] = [trees[0], trees.at(-1)];
    const dependencies = newest && oldest && (await describeChangedDependencies(this.#root, oldest, newest));
    return {
      verdict: "unknown",
      reason,
      candidates: await Promise.all(shown),
      notes: dependencies ? [dependencies] : [],
    };
  }
}

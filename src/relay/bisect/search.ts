import { formatCount } from "../../core/text/counted.ts";
import type { Snapshot } from "../proof/snapshot.ts";
import { isCommit } from "./commits.ts";
import type { Outcome, Tester } from "./tester.ts";

/** The search gives up after this many trees that fail in another way. */
export const MAX_SKIPPED = 12;
/** Among this many commits or fewer, little is gained by making the search shorter or its runs quicker. */
export const FEW_COMMITS = 8;
/** Once both ends are known, a search of up to 1,024 commits takes at most this many runs, if none is skipped. */
export const SEARCH_RUNS = 10;

/** Where a failure begins, as places in a line of trees whose newest is first and has the failure. */
export interface Boundary {
  /** The oldest tree that is known to have the failure. */
  bad: number;
  /** The next that is known to lack it, if any. Those in between could not be tested. */
  good: number | undefined;
}

/** The places 1, 4, 16 and so on, and the last. */
export function listStepsBack(length: number): number[] {
  const steps: number[] = [];
  for (let at = 1; at < length - 1; at *= 4) steps.push(at);
  return [...steps, length - 1];
}

/** Tries the places in `probes` until one lacks the failure, and then bisects, or cuts in three with two runs at once. */
export async function findBoundary(tester: Tester, line: Snapshot[], probes: number[]): Promise<Boundary> {
  const boundary: Boundary = { bad: 0, good: undefined };
  const skipped: number[] = [];
  const visit = async (at: number): Promise<void> => {
    const tree = line[at];
    const outcome: Outcome = tree ? await tester.test(tree) : "other";
    if (outcome === "bad") boundary.bad = at;
    else if (outcome === "other") skipped.push(at);
    else boundary.good = at;
  };
  tester.runs.purpose = "looking for a pass";
  for (const at of probes)
    if (boundary.good === undefined && at > boundary.bad && !skipped.includes(at)) await visit(at);

  const weights = await weigh(tester, line, boundary);
  const isLong = (boundary.good ?? line.length) - boundary.bad > FEW_COMMITS;
  let isNarrowed = false;
  while (skipped.length < MAX_SKIPPED) {
    const [end, failing] = [boundary.good ?? line.length, line[boundary.bad]];
    if (!isNarrowed && failing && boundary.good !== undefined && end - boundary.bad > FEW_COMMITS) {
      isNarrowed = true;
      await tester.narrowToOneFile(failing);
    }
    const stretch = chooseStretch(weights, boundary.bad, end, skipped);
    if (!stretch) break;
    const { runs, endsKnownAt = runs.count } = tester;
    const mayPair = isLong && runs.second !== undefined;
    const places = choosePlaces(weights, stretch, mayPair, SEARCH_RUNS - (runs.count - endsKnownAt));
    const [newer, older] = places.map((at) => line[at]);
    runs.purpose = `${formatCount(end - boundary.bad, "commit")} left`;
    if (newer && older) await tester.testPair(newer, older);
    for (const at of places) if (at < (boundary.good ?? line.length)) await visit(at);
  }
  return boundary;
}

/** A fifth of the weight is spread evenly, so a wrong guess costs two more runs. */
async function weigh(tester: Tester, line: Snapshot[], { bad, good = line.length }: Boundary): Promise<number[]> {
  const commits = line.slice(bad, good + 1).flatMap((tree) => (isCommit(tree) ? tree.commit : []));
  if (commits.length <= FEW_COMMITS) return line.map(() => 1);
  const guesses = await tester.followed[0].weighCommits(commits);
  const even = sum([...guesses.values()]) / commits.length / 4 || 1;
  return line.map(({ commit = "" }) => even + (guesses.get(commit) ?? 0));
}

/** The trees between these two places are untested. */
interface Stretch {
  from: number;
  to: number;
}

/**
 * Skipped trees cut the range into stretches. Those at its ends come first, since trees between two that cannot be
 * tested seldom can be.
 */
function chooseStretch(weights: number[], bad: number, end: number, skipped: number[]): Stretch | undefined {
  const cuts = [bad, ...skipped.filter((at) => at > bad && at < end).sort((a, b) => a - b), end];
  const stretches = cuts.slice(1).flatMap((to, at) => {
    const from = cuts[at] ?? bad;
    const isAtEnd = Number(from === bad || to === end);
    return to - from > 1 ? { from, to, isAtEnd, weight: sum(weights.slice(from, to)) } : [];
  });
  return stretches.sort((a, b) => b.isAtEnd - a.isAtEnd || b.weight - a.weight)[0];
}

/** Where to run next, newest first: the quickest choice after which plain bisection would still end in `runsLeft`. */
export function choosePlaces(weights: number[], { from, to }: Stretch, mayPair: boolean, runsLeft: number): number[] {
  const total = sum(weights.slice(from, to));
  const cutAt = (share: number): number => {
    let [at, newer] = [from + 1, weights[from] ?? 0];
    while (at < to - 1 && newer + (weights[at] ?? 0) / 2 < total * share) newer += weights[at++] ?? 0;
    return at;
  };
  const fits = (places: number[]): boolean => {
    const longest = Math.max(...[...places, to].map((at, index) => at - (places[index - 1] ?? from)));
    return places.length + Math.ceil(Math.log2(longest)) <= runsLeft;
  };
  const half = [cutAt(1 / 2)];
  const quickest = mayPair ? [...new Set([cutAt(1 / 3), cutAt(2 / 3)])] : half;
  return [quickest, half, [(from + to) >> 1]].find(fits) ?? quickest;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

import { formatCount } from "../../core/text/counted.ts";
import type { Snapshot } from "../proof/snapshot.ts";
import { isCommit } from "./commits.ts";
import type { Outcome, Tester } from "./tester.ts";

/** The search gives up after this many trees that fail in another way. */
export const MAX_SKIPPED = 12;
/** Among this many commits or fewer, little is gained by making the search shorter or its runs quicker. */
export const FEW_COMMITS = 8;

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

/** Tries the places in `probes` until one lacks the failure, and then bisects. */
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
  let isNarrowed = false;
  while (skipped.length < MAX_SKIPPED) {
    const [end, failing] = [boundary.good ?? line.length, line[boundary.bad]];
    if (!isNarrowed && failing && boundary.good !== undefined && end - boundary.bad > FEW_COMMITS) {
      isNarrowed = true;
      await tester.narrowToOneFile(failing);
    }
    const at = chooseNext(weights, boundary.bad, end, skipped);
    if (at === undefined) break;
    tester.runs.purpose = `${formatCount(end - boundary.bad, "commit")} left`;
    await visit(at);
  }
  return boundary;
}

/** Half of the weight is spread evenly, so a wrong guess costs one more run. */
async function weigh(tester: Tester, line: Snapshot[], { bad, good = line.length }: Boundary): Promise<number[]> {
  const commits = line.slice(bad, good + 1).flatMap((tree) => (isCommit(tree) ? tree.commit : []));
  if (commits.length <= FEW_COMMITS) return line.map(() => 1);
  const guesses = await tester.followed[0].weighCommits(commits);
  const mean = sum([...guesses.values()]) / commits.length || 1;
  return line.map(({ commit = "" }) => mean + (guesses.get(commit) ?? 0));
}

/**
 * The untested place that best halves the weight of a stretch. Skipped trees cut the range into stretches. Those at its
 * ends come first, since trees between two that cannot be tested seldom can be.
 */
function chooseNext(weights: number[], bad: number, end: number, skipped: number[]): number | undefined {
  const cuts = [bad, ...skipped.filter((at) => at > bad && at < end).sort((a, b) => a - b), end];
  const stretches = cuts.slice(1).flatMap((to, at) => {
    const from = cuts[at] ?? bad;
    const isAtEnd = Number(from === bad || to === end);
    return to - from > 1 ? { from, to, isAtEnd, weight: sum(weights.slice(from, to)) } : [];
  });
  const [stretch] = stretches.sort((a, b) => b.isAtEnd - a.isAtEnd || b.weight - a.weight);
  if (!stretch) return undefined;
  let [at, newer] = [stretch.from + 1, weights[stretch.from] ?? 0];
  while (at < stretch.to - 1 && newer + (weights[at] ?? 0) / 2 < stretch.weight / 2) newer += weights[at++] ?? 0;
  return at;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

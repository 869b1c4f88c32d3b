import { quote } from "../../core/debug/quote.ts";
import { Failure } from "../../core/failure.ts";
import type { Bisection, Conclusion, KnownPass } from "../../core/protocol/bisect.ts";
import { withVirtualenv } from "../proof/execute.ts";
import { noteLastPass, readLastPass } from "../proof/last-pass.ts";
import { hashSnapshot, type Snapshot, takeSnapshot } from "../proof/snapshot.ts";
import { CannotRunFromCopy, TreeRunner } from "../proof/tree-runner.ts";
import { recogniseErrors, Watch, type WatchedFailure } from "../proof/watch.ts";
import { isCommit, listLine, resolveGood } from "./commits.ts";
import type { FollowedFailure } from "./followed.ts";
import { searchHistory } from "./history.ts";
import { type RunSetup, Runs } from "./runs.ts";
import { FEW_COMMITS } from "./search.ts";
import { Steadiness } from "./steadiness.ts";
import { Tester, Unsteady } from "./tester.ts";

export interface BisectRequest extends Omit<RunSetup, "runner"> {
  good?: string | undefined;
  passedAt: KnownPass[] | Promise<KnownPass[]>;
  checkGrant?(): Promise<void>;
}

/** Finds what made a command fail. Every run is in a scratch copy. */
export async function bisect(request: BisectRequest): Promise<Bisection> {
  const { root, checkGrant } = request;
  const [working, command] = await Promise.all([takeSnapshot(root), withVirtualenv(root, request.command)]);
  if (request.good !== undefined && !working.commit)
    throw new Failure("invalid_argument", "This folder has no commits, so it cannot have a good one.");
  const good = request.good && working.commit ? await resolveGood(root, request.good, working.commit) : undefined;
  const sinceGood = good && isCommit(working) ? await listLine(root, working.commit, good.commit) : [];

  const runner = new TreeRunner(root, checkGrant, { isExact: true });
  const [watched] = new Watch(root, request.command).read();
  if (watched?.startedAt) runner.noteRealRuns({ firstAt: 0, lastAt: watched.startedAt });
  const runs = new Runs({ ...request, command, runner });
  const notes = new Set([good?.note]);
  const seen: { failures: FollowedFailure[]; tester?: Tester } = { failures: [] };

  const conclude = async (): Promise<Conclusion> => {
    const steadiness = new Steadiness(runs, working);
    const { found, ...start } = await steadiness.check(sinceGood.length > FEW_COMMITS);
    seen.failures = start.failures;
    for (const note of start.notes ?? []) notes.add(note);
    if (!(found instanceof Tester))
      return found.verdict === "passes" ? explainPass(request, working, watched, found) : found;
    seen.tester = found;
    const passes = {
      good: good?.commit,
      inCheckout: readLastPass(root, request.command),
      inCi: await request.passedAt,
    };
    return searchHistory(found, working, passes).catch(async (error: unknown) => {
      if (!(error instanceof Unsteady)) throw error;
      const measured = await steadiness.measure(found.followed[0], error.message);
      if (measured.verdict === "flaky" || found.pairs === 0) return measured;
      // It is steady when run alone, so the runs of a pair may have disturbed each other.
      runs.mayPair = false;
      return conclude();
    });
  };
  const conclusion = await conclude()
    .catch((error: unknown): Conclusion => {
      if (error instanceof CannotRunFromCopy) return { verdict: "unknown", reason: error.message };
      throw error;
    })
    .finally(() => runs.close());

  const [failure] = seen.tester?.followed ?? seen.failures;
  const others = seen.failures.filter((each) => each !== failure).map(nameFailure);
  const allNotes = [...notes, ...(conclusion.notes ?? [])].filter((note) => note !== undefined);
  return {
    ...conclusion,
    failure: failure && nameFailure(failure),
    other_failures: others.length > 0 ? others : undefined,
    runs: runs.count,
    notes: allNotes.length > 0 ? allNotes : undefined,
  };
}

function nameFailure({ error: { testName, headline } }: FollowedFailure): string {
  return quote(testName ? `${testName}: ${headline}` : headline, 300);
}

/** A copy is not the real tree, so a failure that was seen there on these very files is not explained away. */
async function explainPass(
  { root, command }: BisectRequest,
  working: Snapshot,
  watched: WatchedFailure | undefined,
  passes: Conclusion,
): Promise<Conclusion> {
  if (!watched || hashSnapshot(watched.latest, watched.outputs) !== hashSnapshot(working, watched.outputs)) {
    await noteLastPass(root, command, working);
    return passes;
  }
  const seen = quote(recogniseErrors(watched)[0].headline, 300);
  const note = `These same files failed earlier (${seen}). So it fails only now and then, or the cause is outside the tree: something that has passed, or that a copy lacks, such as a cache in node_modules.`;
  return { ...passes, notes: [note] };
}

import { setTimeout as sleep } from "node:timers/promises";
import type { LookedUp, RecordedRun } from "../../../client/memory.ts";
import { Failure, ignoreFailure } from "../../../core/failure.ts";
import { fitToCheckout } from "../../../core/memory/fit.ts";
import { findFixes } from "../../../relay/proof/find-fix.ts";
import { Watch } from "../../../relay/proof/watch.ts";
import { describeMemory, quoteLines } from "../../memory-prose.ts";
import { createImpatientAsk, type Patience } from "../ask-memory.ts";
import type { DescribedRun } from "./describe-run.ts";
import { type EndedRun, readOutcome } from "./outcome.ts";
import { appendSummary } from "./summary.ts";

/** Nobody watches a build, and its record cannot be sent later, so a cold gateway gets longer than on a laptop. */
export const CI_PATIENCE: Patience = { slowMs: 1_000, aliveMs: 4_000, answerMs: 15_000 };
const RETRY_MS = 300;

/** Records a run in CI, and tells what memory knows of its failures: in the log, and in GitHub's summary of the job. */
export async function reportRun(
  { run, repository }: DescribedRun,
  ended: EndedRun,
  tell: (lines: string[]) => void,
): Promise<RecordedRun> {
  const { root, command, junit, exitCode } = ended;
  const ask = createImpatientAsk(root, CI_PATIENCE, async () => repository);
  // A green run with no reports ends every failure of its job, so it needs no list of them.
  const needsList = junit.length > 0 || exitCode !== 0;
  const watched = needsList ? await ask((memory) => tryTwice(() => memory.listWatched(run, junit.length === 0))) : [];
  const { outcome, recognitions, notes } = await readOutcome(ended, watched);
  tell(notes);

  const [first, ...others] = recognitions;
  const primaries = others.map(({ errors }) => errors[0]);
  const files = first
    ? await new Watch(root, command).findFiles({ ...first, errors: [...first.errors, ...primaries] })
    : {};
  const recorded = await ask((memory) => tryTwice(() => memory.recordRun({ run, outcome, files })));

  const fit = async (known: LookedUp): Promise<LookedUp> =>
    fitToCheckout(known, (await findFixes(root, known).catch(ignoreFailure)) ?? []);
  const shown = await Promise.all(
    recorded.lookups.map(async (lookup, at) => {
      const { testName, headline } = recognitions[at]?.errors[0] ?? {};
      return { title: [testName, headline].filter(Boolean).join(": "), known: await fit(lookup) };
    }),
  );
  for (const { title, known } of shown)
    tell([
      ...(outcome.testCount === undefined ? [] : ["A test failed:", ...quoteLines(title, 300)]),
      ...describeMemory(known),
    ]);
  const unshown = outcome.failures.length - shown.length;
  const last = [...(unshown > 0 ? [`Failures that are not shown here: ${unshown}.`] : []), recorded.note ?? []].flat();
  tell(last);
  const { GITHUB_STEP_SUMMARY: summary } = process.env;
  if (summary && shown.length > 0) tell(await appendSummary(summary, shown, last));
  return recorded;
}

/** A gateway that is starting may drop a request. */
async function tryTwice<T>(send: () => Promise<T>): Promise<T> {
  try {
    return await send();
  } catch (error) {
    if (!(error instanceof Failure && error.code === "unavailable")) throw error;
    await sleep(RETRY_MS);
    return send();
  }
}

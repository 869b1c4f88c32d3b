import * as z from "zod";
import { DAY_MS } from "../limits.ts";
import { shorten } from "../text/printable.ts";
import { FLAKY_MS, SILENT_MS } from "./error-runs.ts";
import { type Moment, nameLine, type Standing } from "./runs.ts";

/** After this long, a job that has not reported beside the others may no longer run. */
const QUIET_MS = DAY_MS;
const NAME_CHARS = 80;

export const History = z.object({
  status: z.enum(["failing", "flaky", "fixed", "seen", "new"]),
  summary: z.string(),
  branch: z.string().optional(),
  commit: z.string().optional(),
  failed: z.number().optional(),
  runs: z.number().optional(),
  url: z.string().optional(),
});
export type History = z.infer<typeof History>;

/** The last commit that CI ran: on the default branch, if it has ever run there. `isGreen` is of all its jobs. */
export interface LatestRun extends Moment {
  isDefault: boolean;
  isGreen: boolean;
}

/** Whether one pass or one failure of this error may be chance. */
export function isFlaky(standing: Standing | undefined, now: number): boolean {
  const { flaky, failing } = standing ?? {};
  return !!flaky && !flaky.isOverruled && !failing && now - flaky.at < FLAKY_MS;
}

/** What CI has seen of an error, in words to act on. */
export function describeHistory(standing: Standing | undefined, latest: LatestRun, now: number): History {
  if (!standing) return { status: "new", summary: `Never seen before in CI. ${describeLatest(latest)}` };
  const { failing, ended, flaky, lastFailure } = standing;
  if (failing && latest.at - failing.lastAt < SILENT_MS) return describeFailing(failing, latest);
  if (flaky && isFlaky(standing, now)) {
    const { failed, runs } = flaky;
    const summary = `Flaky: in CI it both passed and failed on one tree, and failed ${failed} of ${runs} such runs, last ${formatPlace(flaky)}. Run it again before you suspect your change, and take no single pass for a fix.`;
    return { status: "flaky", summary, ...locate(flaky), failed, runs };
  }
  if (ended && !failing) {
    const where = `${formatName(ended.branch)} since ${formatCommit(ended)}`;
    const advice =
      flaky && now - flaky.at < FLAKY_MS
        ? `run it again: it both passed and failed on one tree ${formatPlace(flaky)}`
        : "the failure is back: suspect your change";
    const summary = ended.wasSkipped
      ? `It failed in CI, which has been green on ${where} without running this test. It may have been skipped or removed.`
      : `Fixed on ${where}, where CI saw it pass. Pick up that commit. If you have it already, ${advice}.`;
    return { status: ended.wasSkipped ? "seen" : "fixed", summary, ...locate(ended) };
  }
  const summary = `CI last saw it ${formatPlace(lastFailure)}. ${describeLatest(latest)}`;
  return { status: "seen", summary, ...locate(lastFailure) };
}

function describeFailing(failing: NonNullable<Standing["failing"]>, latest: Moment): History {
  const isUnsure = failing.isUnsure || latest.at - failing.lastAt > QUIET_MS;
  const sentences = [
    `Failing on ${formatName(failing.branch)}, the default branch, since ${formatCommit(failing)}, in ${failing.jobs.map(formatName).join(" and ")}.`,
    isUnsure && "The latest runs there do not show whether it still fails.",
    failing.wasFlaky && "It has also both passed and failed on one tree, so the cause may be outside the code.",
    "If your checkout has that commit, changes made after it are not the cause.",
  ];
  return { status: "failing", summary: sentences.filter(Boolean).join(" "), ...locate(failing) };
}

function describeLatest(latest: LatestRun): string {
  if (!latest.isDefault) return "No run of the default branch has been reported.";
  const run = `The last run on ${formatName(latest.branch)}, at ${formatCommit(latest)},`;
  return latest.isGreen
    ? `${run} passed. If CI runs this too, suspect your change or your machine.`
    : `${run} was not green in every job, and may not have got this far.`;
}

function locate(moment: Moment): Pick<History, "branch" | "commit" | "url"> {
  return { branch: formatName(nameLine(moment)), commit: moment.commit, url: moment.url && shorten(moment.url, 500) };
}

function formatPlace(moment: Moment): string {
  return `on ${formatName(nameLine(moment))} at ${formatCommit(moment)}`;
}

function formatCommit({ commit, at }: Moment): string {
  return `${commit.slice(0, 7)} (${new Date(at).toJSON()?.slice(0, 10)})`;
}

/** A name stands inside our own sentence, so it keeps nothing that could end one or be markup. */
function formatName(name: string): string {
  return shorten(name.replace(/[^\p{L}\p{N} _./()+,@-]|\.(?= |$)/gu, "_"), NAME_CHARS);
}

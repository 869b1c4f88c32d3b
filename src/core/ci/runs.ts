import * as z from "zod";
import { TestIdentity } from "../errors/test-failure.ts";

// What memory keeps of CI. These are fields of events: add optional ones, and change none.

export const Commit = z.string().regex(/^[0-9a-f]{7,64}$/, "it is not a commit's hash");
export const RunUrl = z.string().regex(/^https?:\/\//, "it is not an http or https address");

/** Which code a run tested, and where to read about the run. */
export const Checkout = z.object({
  /** For a tag, or a commit that is not known to be a branch's, whatever names it. */
  branch: z.string(),
  pullRequest: z.string().optional(),
  /** It tested the default branch itself. Never true of a pull request. */
  isDefault: z.boolean(),
  commit: Commit,
  /** A pull request's own last commit, where `commit` is a trial merge of it. */
  head: Commit.optional(),
  /** Equal for runs of the same files. */
  tree: z.string(),
  url: RunUrl.optional(),
});
export type Checkout = z.infer<typeof Checkout>;

/** Where CI learned a fix: the commits that made it, oldest first, and the run that passed. */
export const FixOrigin = Checkout.pick({ branch: true, pullRequest: true, isDefault: true, url: true }).extend({
  commits: z.array(Commit),
});
export type FixOrigin = z.infer<typeof FixOrigin>;

export const PlacedRun = Checkout.extend({
  /** Shared by the reports of one try, such as the parts of a matrix that nothing tells apart. */
  attempt: z.string(),
  /** Orders commits: about the commit's time, moved so that a commit comes after its ancestors. */
  position: z.number(),
  /** When it was reported. */
  at: z.number(),
});
export type PlacedRun = z.infer<typeof PlacedRun>;

export const JobRun = PlacedRun.extend({
  /** The id of each report, so that one which is sent twice counts once. */
  reports: z.array(z.string()),
  /** The step that sent each. */
  steps: z.array(z.string()).optional(),
  isGreen: z.boolean(),
  parent: Commit.optional(),
  committedAt: z.number(),
  /** The CI system's number for the run, which rises with each push and stays in a rerun. */
  number: z.number().optional(),
  /** From JUnit reports: how many tests ran, and the key of each that failed, unless too many did. */
  testCount: z.number().optional(),
  failedTests: z.array(z.string()).optional(),
});
export type JobRun = z.infer<typeof JobRun>;

/** One command on one system, either on the default branch or on all others. Only one job's runs are compared. */
export const Job = z.object({
  key: z.string(),
  name: z.string(),
  command: z.string(),
  /** The latest, in the order of their positions. */
  runs: z.array(JobRun),
});
export type Job = z.infer<typeof Job>;

/**
 * `retried` failed and then passed within the run. `unknown` is a red run that shows neither, and `skipped` a green
 * one without this test. Among the reports of one attempt, the earliest of these counts.
 */
export const RESULTS = ["failed", "retried", "unknown", "passed", "skipped"] as const;

/** What one run showed of one error. */
export const ErrorRun = PlacedRun.extend({
  job: z.string(),
  jobName: z.string(),
  result: z.enum(RESULTS),
  /** It does not count yet, since another report of its attempt may still fail. */
  isPending: z.boolean().optional(),
});
export type ErrorRun = z.infer<typeof ErrorRun>;

const Moment = Checkout.pick({ branch: true, pullRequest: true, commit: true, url: true }).extend({ at: z.number() });
export type Moment = z.infer<typeof Moment>;

/** What an error's runs amount to. It is all that a lookup reads. */
export const Standing = z.object({
  /** Every failure in CI, and those of them that were not also stored as a sighting. */
  failures: z.number(),
  unsighted: z.number(),
  lastFailure: Moment,
  /**
   * On the default branch: its first failure with no pass since. `isUnsure` when the last runs showed nothing of it,
   * and `wasFlaky` when such a job has also passed it on a tree where it failed.
   */
  failing: Moment.extend({
    lastAt: z.number(),
    jobs: z.array(z.string()),
    isUnsure: z.boolean(),
    wasFlaky: z.boolean(),
  }).optional(),
  /** On the default branch: the run that ended its last failure. */
  ended: Moment.extend({ wasSkipped: z.boolean() }).optional(),
  /**
   * Its last run on a tree where it both passed and failed, and the counts on all such trees. `isOverruled` when only
   * other branches have shown that, and only after the default branch had failed with it.
   */
  flaky: Moment.extend({ failed: z.number(), runs: z.number(), isOverruled: z.boolean().optional() }).optional(),
});
export type Standing = z.infer<typeof Standing>;

export const ErrorRuns = z.object({
  /** The test that last failed with it. */
  test: TestIdentity.optional(),
  /** Its latest failures, and the passes that ended one or were on the same tree, in the order of their positions. */
  runs: z.array(ErrorRun),
  /** Its failures on each recent UTC day since 1970. */
  days: z.array(z.object({ day: z.number(), failures: z.number() })),
  standing: Standing,
});
export type ErrorRuns = z.infer<typeof ErrorRuns>;

/** Names the branch or the pull request of a run. A fork's branch can have any name. */
export function nameLine({ branch, pullRequest }: Pick<Checkout, "branch" | "pullRequest">): string {
  return pullRequest === undefined ? branch : `pull request ${pullRequest}`;
}

export function compareRuns(a: PlacedRun, b: PlacedRun): number {
  return a.position - b.position || a.at - b.at;
}

import * as z from "zod";
import { Launch, Pending, TimeoutMs, WaitMs } from "./debugging.ts";

const MAX_KNOWN_PASSES = 100;

/** A commit at which CI saw a pass. With the match `other` it was another command's, so it is only a place to start. */
export const KnownPass = z.object({ commit: z.string().min(7).max(64), match: z.string().max(20) });
export type KnownPass = z.infer<typeof KnownPass>;

const Commit = z.object({ sha: z.string(), author: z.string(), subject: z.string() });
export type Commit = z.infer<typeof Commit>;

const Flakiness = z.object({ failed: z.number(), runs: z.number(), passes_alone: z.boolean().optional() });

export const Bisection = z.object({
  verdict: z
    .enum(["passes", "flaky", "uncommitted", "commit", "preexisting", "environment", "unknown"])
    .describe("See [bisection](bisect.md)."),
  reason: z.string().describe("What the runs showed."),
  failure: z.string().optional().describe("The failure that was followed."),
  commit: Commit.optional().describe("The commit that broke it."),
  diff: z
    .string()
    .optional()
    .describe("The smallest hunks that break it, of that commit or of the uncommitted change."),
  candidates: z.array(Commit).optional().describe("When commits could not be tested, those that may have broken it."),
  flaky: Flakiness.optional().describe("How many runs of the same files failed, and whether the test passes alone."),
  other_failures: z.array(z.string()).optional().describe("The command's other failures, which may have other causes."),
  runs: z.number().describe("How often the command was run."),
  search_runs: z.number().optional().describe("Of those, the runs from knowing both ends to confirming the commit."),
  notes: z.array(z.string()).optional(),
});
export type Bisection = z.infer<typeof Bisection>;

/** What a search has found, before the facts that every answer has are added. */
export type Conclusion = Omit<Bisection, "runs" | "failure" | "other_failures">;

export const Revision = z.string().trim().min(1).max(300);

export const BISECT_OPERATIONS = {
  bisect: {
    input: Launch.pick({ command: true, cwd: true }).extend({
      good: Revision.optional(),
      passedAt: z.array(KnownPass).max(MAX_KNOWN_PASSES),
      timeoutMs: TimeoutMs.optional(),
      waitMs: WaitMs,
    }),
    output: z.union([Pending.extend({ progress: z.string().optional() }), Bisection]),
  },
} as const;

import * as z from "zod";
import { quote } from "../debug/quote.ts";
import { Proof } from "../protocol/proof.ts";
import { Checkout, Commit, RunUrl } from "./runs.ts";

// What `dejabug run` tells the gateway of a run in CI.

export const CI_LIMITS = {
  /** Of one run. The rest still make it red. */
  failures: 100,
  /** Earlier failures that one run can end. */
  watched: 200,
  ancestors: 50,
  nameChars: 200,
  commandChars: 500,
};

const redacted = (chars: number): z.ZodType<string, string> =>
  z
    .string()
    .max(2 * chars)
    .transform((text) => quote(text, chars).replaceAll("\n", " "));
const Name = redacted(CI_LIMITS.nameChars);
const Id = z.string().regex(/^\w{1,64}$/);
const Signatures = z.array(z.string().max(100)).max(CI_LIMITS.watched);

export const CiRun = Checkout.extend({
  branch: Name,
  pullRequest: Name.optional(),
  tree: Id,
  url: redacted(500).pipe(RunUrl).optional(),
  /** A report that is sent again has the same id. */
  id: Id,
  /** Names this try of the job in the CI system. */
  attempt: Id,
  /** Names the step and its machine. The parts of a matrix differ in it, and a step's own retries do not. */
  step: Id.optional(),
  job: Name,
  command: redacted(CI_LIMITS.commandChars),
  /** First parents, nearest first, as far as the clone has them. */
  ancestors: z.array(Commit).max(CI_LIMITS.ancestors),
  committedAt: z.number().min(0).optional(),
  number: z.number().optional(),
}).refine((run) => !run.isDefault || run.pullRequest === undefined, "a pull request is not the default branch");
export type CiRun = z.infer<typeof CiRun>;

export const CiOutcome = z.object({
  isGreen: z.boolean(),
  /** One text for each failed test of a JUnit report, or else the command's output. */
  failures: z.array(z.object({ text: z.string(), wasRetried: z.boolean().optional() })).max(CI_LIMITS.failures),
  /** Watched errors whose tests are shown to have passed, and those whose tests did not run. */
  passed: Signatures,
  skipped: Signatures,
  /** How many tests ran, when `failures` are from JUnit reports. */
  testCount: z.int().min(0).optional(),
});
export type CiOutcome = z.infer<typeof CiOutcome>;

export const MAX_FIX_COMMITS = 5;

/** The change that ended one error. Nothing ran without it, so it cannot claim a control. */
export const CiProof = Proof.pick({ id: true, text: true, command: true, diff: true, omitted: true }).extend({
  commits: z.array(Commit).min(1).max(MAX_FIX_COMMITS),
});
export type CiProof = z.infer<typeof CiProof>;

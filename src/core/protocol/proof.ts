import * as z from "zod";
import { Edit, MAX_CHANGES } from "../fixes/change.ts";
import { Presence } from "../fixes/presence.ts";
import { printable } from "../text/printable.ts";
import { Launch, NamedError, Pending, TimeoutMs, WaitMs } from "./debugging.ts";

export const MAX_DIFF_CHARS = 6_000;
/** As many as one text can have errors, since each may have a fix of its own. */
export const MAX_PROOFS = 20;

const Signature = z.string().max(100);
const Edits = z.array(Edit).min(1).max(MAX_CHANGES);
const Run = Launch.pick({ command: true, cwd: true }).extend({
  /** The error that the run is about, when the caller has named one. */
  error: NamedError.optional(),
  timeoutMs: TimeoutMs.optional(),
  waitMs: WaitMs,
});

/** For each path that a failure's text prints, the project's file that it means. */
export const ProjectFiles = z
  .record(z.string().max(4_096), z.string().max(1_000).transform(printable))
  .refine((files) => Object.keys(files).length <= 100, "it names too many files");
export type ProjectFiles = z.infer<typeof ProjectFiles>;

/** One command failed with this output, the tree changed so, and the command passed. */
export const Proof = z.object({
  /** It may be sent more than once, and counts once. A proof that adds a control needs an id of its own. */
  id: z.string().regex(/^\w{1,64}$/),
  text: z.string(),
  /** Which of the text's errors it is about, when not the first. */
  signature: Signature.optional(),
  files: ProjectFiles.optional(),
  command: z.string().max(500),
  commit: z
    .string()
    .regex(/^[0-9a-f]{7,64}$/)
    .optional(),
  diff: z.string().min(1).max(MAX_DIFF_CHARS),
  /** Changed files that the diff leaves out. */
  omitted: z.array(z.string().max(300)).max(10),
  /** Without the diff the command failed that way again, and each hunk is needed. */
  controlled: z.boolean().optional(),
  /** The signatures of the failures in `text` that the diff fixes, when that is not all of them. */
  fixes: z.array(Signature).max(100).optional(),
  /** How long before sending the failure was seen. An age, since the two clocks may differ. */
  failedMsAgo: z.number().min(0).optional(),
  /** The `debug_error` call that it settles. */
  logId: z.string().max(100).optional(),
});
export type Proof = z.infer<typeof Proof>;

export const VERDICTS = ["verified", "still_failing", "different_error", "unproven"] as const;

export const Judgement = z.object({ verdict: z.enum(VERDICTS), reason: z.string() });
export type Judgement = z.infer<typeof Judgement>;

export const Verification = Judgement.extend({
  passed: z.boolean(),
  exitCode: z.number().optional(),
  /** The end of what it printed. */
  output: z.string(),
  /** All that it printed, redacted, when it failed. */
  errorText: z.string().optional(),
  /** What memory may learn, the error in question first. */
  proofs: z.array(Proof).max(MAX_PROOFS),
  /** The relay is still finding which hunks are needed, and will send the proofs itself. */
  isCutting: z.boolean().optional(),
  notes: z.array(z.string()),
});
export type Verification = z.infer<typeof Verification>;

export const Trials = z.object({
  /** Why the project cannot be run from a copy. */
  obstacle: z.string().optional(),
  trials: z.array(Verification),
});
export type Trials = z.infer<typeof Trials>;

export const PROOF_OPERATIONS = {
  verify: {
    input: Run.extend({
      expectNoErrors: z.boolean().optional(),
      logId: Proof.shape.logId,
      /** False when the caller may not write to memory, so that the relay does not either. */
      mayStore: z.boolean().optional(),
    }),
    output: z.union([Pending, Verification]),
  },
  try_fixes: { input: Run.extend({ fixes: z.array(Edits).min(1).max(4) }), output: z.union([Pending, Trials]) },
  find_fix: { input: z.object({ diff: z.string().max(20_000) }), output: z.object({ found: Presence.optional() }) },
} as const;

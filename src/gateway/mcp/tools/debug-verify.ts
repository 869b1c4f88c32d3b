import * as z from "zod";
import { quote } from "../../../core/debug/quote.ts";
import { isWeak } from "../../../core/errors/signature/sign.ts";
import { Edit, MAX_CHANGES } from "../../../core/fixes/change.ts";
import { listPatchedFiles } from "../../../core/fixes/diff.ts";
import { Lookup } from "../../../core/memory/lookup.ts";
import { Recollection } from "../../../core/memory/recollection.ts";
import { describeRetracting } from "../../../core/memory/retracting.ts";
import { TimeoutMs } from "../../../core/protocol/debugging.ts";
import { type Judgement, type Proof, VERDICTS } from "../../../core/protocol/proof.ts";
import { errorUrl } from "../../http/paths.ts";
import { verifyFix } from "../../services/diagnosis/verify.ts";
import type { StoredProofs } from "../../services/memory/outcomes.ts";
import { collectNotes, next, projectFields, STILL_RUNNING, url } from "./shared/answers.ts";
import { cwd, projectParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

const NEXT: Record<Judgement["verdict"], string> = {
  verified: "Nothing more is needed.",
  still_failing: "See what memory says of it, or call debug_error with the output.",
  different_error: "See what memory says of the new error, or call debug_error with the output.",
  unproven: "If you did fix it, say how with report_outcome. It is then stored on your word.",
};
const AFTER_TRIAL = "Your tree is as it was. Apply the edits, and call debug_verify without them to store the fix.";
const ONLY_SIMILAR = "The failure's output would not tell two bugs apart, so lookups show this fix only under similar.";
const NOT_REVIVED =
  "Nothing was stored: this error has been forgotten since it failed, or this fix retracted, or it is a known flake and no control was run.";
const NO_WRITE_SCOPE = "Nothing was stored: this key lacks the memory:write scope.";

export const debugVerify = defineTool({
  name: "debug_verify",
  title: "Verify a fix",
  toolset: "core",
  scope: "relay",
  description:
    "After a fix, run the failing command with and without the change. The hunks that it needs are stored for the team.",
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  input: z.strictObject({
    command: z.string().max(8_000).describe("The one that failed."),
    cwd,
    debugLogId: z.string().trim().optional().describe("From debug_error."),
    sessionId: z.string().trim().optional().describe("Of debug_investigate or the journal."),
    edits: z.array(Edit).max(MAX_CHANGES).optional().describe("Try these in a scratch copy. Needs --allow-all."),
    expectNoErrors: z.boolean().optional().describe("Fail on a printed exception too."),
    timeoutMs: TimeoutMs.optional().describe("Default 120000."),
    ...projectParameters,
  }),
  output: z.object({
    status: z.literal("pending").optional().describe("Comes with only `project` and `next`: send the same call again."),
    verdict: z.enum(VERDICTS).describe("See [proof](proof.md)."),
    reason: z.string().describe("Why that is the verdict."),
    passed: z.boolean().describe("Whether the command passed, which alone proves nothing."),
    exit_code: z.number().optional().describe("How it ended."),
    output: z.string().optional().describe("The end of what it printed."),
    state: Recollection.shape.state.optional().describe("The error's state, when a fix was stored."),
    fix: Recollection.shape.fix.describe("The fix that was stored. Absent while its runs go on in the background."),
    url: url.optional().describe(`${url.description} Given when a fix was stored.`),
    memory: Lookup.optional().describe("When it failed, what `lookup_error` says of that output."),
    ...projectFields,
    next,
  }),

  async handler(args, context) {
    const verified = await verifyFix(context, args);
    if ("pendingIn" in verified) return { status: "pending", project: verified.pendingIn, next: STILL_RUNNING };
    const { choice, result, stored, memory } = verified;
    const { verdict, reason, passed, exitCode, output, proofs, isCutting } = result;
    const first = stored?.first;
    const wasTrial = Boolean(args.edits?.length);
    const isOfWeakError = first !== undefined && isWeak(first.signature);
    return {
      verdict,
      reason,
      passed,
      exit_code: exitCode,
      output: output || undefined,
      state: isOfWeakError ? "seen" : first?.state,
      fix: context.scopes.includes("memory:read") ? first?.fix : undefined,
      url: first && errorUrl(context, choice.checkout.project.id, first.signature),
      memory,
      project: choice.project.name,
      notes: collectNotes(
        choice.note,
        ...result.notes,
        isOfWeakError && ONLY_SIMILAR,
        stored && describeStored(proofs, stored),
        verdict === "verified" && !wasTrial && !context.scopes.includes("memory:write") && NO_WRITE_SCOPE,
      ),
      next: adviseNextStep(verdict, wasTrial, first !== undefined || isCutting === true),
    };
  },
});

function describeStored(proofs: Proof[], { first, offered }: StoredProofs): string {
  const stored = [...(first ? [first] : []), ...offered];
  if (stored.length === 0) return NOT_REVIVED;
  const files = listPatchedFiles(proofs.map(({ diff }) => diff).join("")).join(", ");
  const undo = describeRetracting(...stored.map(({ signature, fixAt }) => ({ signature, fix: fixAt })));
  return `Tell the user that the change to ${quote(files, 500)} was stored. ${undo}`;
}

function adviseNextStep(verdict: Judgement["verdict"], wasTrial: boolean, wasStored: boolean): string {
  if (verdict !== "verified") return NEXT[verdict];
  if (wasTrial) return AFTER_TRIAL;
  return wasStored ? NEXT.verified : NEXT.unproven;
}

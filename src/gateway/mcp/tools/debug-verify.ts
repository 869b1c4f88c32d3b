import * as z from "zod";
import { quote } from "../../../core/debug/quote.ts";
import { recognise } from "../../../core/errors/recognise.ts";
import { isWeak } from "../../../core/errors/signature/sign.ts";
import { Failure } from "../../../core/failure.ts";
import { Edit, MAX_CHANGES } from "../../../core/fixes/change.ts";
import { listPatchedFiles } from "../../../core/fixes/diff.ts";
import { signatureOfSession } from "../../../core/ids.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import { Lookup, queryOf } from "../../../core/memory/lookup.ts";
import { observationsOf } from "../../../core/memory/observation.ts";
import { Recollection } from "../../../core/memory/recollection.ts";
import { describeRetracting } from "../../../core/memory/retracting.ts";
import { LIMITS } from "../../../core/protocol/debugging.ts";
import { type Judgement, type Proof, VERDICTS, type Verification } from "../../../core/protocol/proof.ts";
import { findSession } from "../../../db/journal/sessions.ts";
import { noteActivity } from "../../services/journal/history.ts";
import { errorUrl } from "../../web/dashboard/error/url.ts";
import { errorOfLog } from "./shared/log.ts";
import { lookUpThrough } from "./shared/look-up.ts";
import { cwd, next, notesOf, projectFields, projectParameters, url } from "./shared/parameters.ts";
import { findCheckoutToRun } from "./shared/target.ts";
import { type CallContext, defineTool } from "./tool.ts";

const NEXT: Record<Judgement["verdict"], string> = {
  verified: "Nothing more is needed.",
  still_failing: "See what memory says of it, or call debug_error with the output.",
  different_error: "See what memory says of the new error, or call debug_error with the output.",
  unproven: "If you did fix it, say how with report_outcome. It is then stored on your word.",
};
const AFTER_TRIAL = "Your tree is as it was. Apply the edits, and call debug_verify without them to store the fix.";
const ONLY_SIMILAR = "The failure's output would not tell two bugs apart, so lookups show this fix only under similar.";
const NOT_REVIVED = "Nothing was stored: this error has been forgotten since it failed, or this fix retracted.";
const STILL_RUNNING = "It is still running. Send the same call again, before editing any file.";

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
    timeoutMs: z.int().min(1).max(LIMITS.runMs).optional().describe("Default 120000."),
    ...projectParameters,
  }),
  output: z.object({
    status: z.literal("pending").optional().describe("Comes with only `project` and `next`: send the same call again."),
    verdict: z.enum(VERDICTS).describe("See [proof](proof.md#verdicts)."),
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

  async handler({ debugLogId, sessionId, edits = [], command, cwd, timeoutMs, expectNoErrors, ...hints }, context) {
    const { tenant, principal } = context;
    const about =
      debugLogId === undefined ? await errorOfSession(sessionId, context) : await errorOfLog(debugLogId, context);
    const target = await findCheckoutToRun(
      { ...hints, project: about.projectId ?? hints.project, filePath: cwd },
      context,
    );
    const { project, checkout } = target;
    const error = await findErrorToVerify(about, checkout.project.id, context);
    const mayStore = principal.scopes.includes("memory:write");
    const run = { command, cwd, error, timeoutMs, waitMs: LIMITS.waitMs };

    const answer =
      edits.length > 0
        ? await tenant.relay(principal.user.id, checkout.relayId, "try_fixes", { ...run, fixes: [edits] })
        : await tenant.relay(principal.user.id, checkout.relayId, "verify", {
            ...run,
            expectNoErrors,
            logId: debugLogId,
            mayStore,
          });
    if ("status" in answer) return { status: "pending", project: project.name, next: STILL_RUNNING };
    const result = "trials" in answer ? (answer.trials[0] ?? untried(answer.obstacle)) : answer;
    const { verdict, reason, passed, exitCode, output, errorText, proofs, isCutting } = result;

    const actor = { workspaceId: principal.workspace.id, projectId: checkout.project.id, by: principal.user };
    const observations = observationsOf(proofs);
    const stored =
      observations.length > 0 && mayStore
        ? await tenant.memory(actor.projectId, (memory) => memory.observe(actor, observations, debugLogId))
        : undefined;
    const query = errorText?.trim() ? queryOf(recognise(errorText).errors) : undefined;
    // A stored proof is in the history already, and a trial is not the checkout's own run.
    if (!stored && !isCutting && edits.length === 0) {
      const activity = { tool: "debug_verify", command: quote(command, 500), verdict, exitCode } as const;
      await noteActivity(context, project.id, error?.signature ?? about.signature ?? query?.signature, activity);
    }
    const mayRead = principal.scopes.includes("memory:read");
    return {
      verdict,
      reason,
      passed,
      exit_code: exitCode,
      output: output || undefined,
      state: stored && isWeak(stored.signature) ? "seen" : stored?.state,
      fix: mayRead ? stored?.fix : undefined,
      url: stored && errorUrl(context, actor.projectId, stored.signature),
      memory: query && mayRead ? await lookUpThrough(target, query, context) : undefined,
      project: project.name,
      notes: notesOf(
        target.note,
        ...result.notes,
        stored && isWeak(stored.signature) && ONLY_SIMILAR,
        stored && describeStored(proofs, stored),
        proofs.length > 0 && mayStore && !stored && NOT_REVIVED,
        verdict === "verified" &&
          edits.length === 0 &&
          !mayStore &&
          "Nothing was stored: this key lacks the memory:write scope.",
      ),
      next: nextStep(verdict, edits.length > 0, stored !== undefined || isCutting === true),
    };
  },
});

function describeStored(
  proofs: Proof[],
  { signature, fixAt }: { signature: string; fixAt?: number | undefined },
): string {
  const files = listPatchedFiles(proofs.map(({ diff }) => diff).join("")).join(", ");
  return `Tell the user that the change to ${quote(files, 500)} was stored. ${describeRetracting({ signature, fix: fixAt })}`;
}

function nextStep(verdict: Judgement["verdict"], wasTrial: boolean, wasStored: boolean): string {
  if (verdict !== "verified") return NEXT[verdict];
  if (wasTrial) return AFTER_TRIAL;
  return wasStored ? NEXT.verified : NEXT.unproven;
}

/** A weak signature is of a text that says less than the command does, so then the command's own failure is meant. */
async function findErrorToVerify(
  { signature, gist }: Partial<ErrorKey>,
  projectId: string,
  { tenant }: CallContext,
): Promise<ErrorKey | undefined> {
  if (signature === undefined) return undefined;
  const key = gist ? { signature, gist } : await tenant.memory(projectId, (memory) => memory.keyOf(signature));
  return isWeak(key.signature) ? undefined : key;
}

async function errorOfSession(
  id: string | undefined,
  { journal }: CallContext,
): Promise<Partial<ErrorKey> & { projectId?: string }> {
  if (id === undefined) return {};
  const signature = signatureOfSession(id);
  if (signature) return { signature };
  const session = id.includes("\0") ? undefined : await findSession(journal, id);
  if (session) return { projectId: session.project_id, ...(session.signature && { signature: session.signature }) };
  throw new Failure(
    "not_found",
    "No session has that sessionId. Pass one from debug_investigate or the journal, or leave it out.",
  );
}

function untried(reason = ""): Verification {
  return { verdict: "unproven", reason, passed: false, output: "", proofs: [], notes: [] };
}

import * as z from "zod";
import { classify } from "../../../analysis/classify.ts";
import { Diagnosis } from "../../../analysis/diagnosis.ts";
import { digest } from "../../../core/digest.ts";
import { unwrap } from "../../../core/failure.ts";
import { Lookup } from "../../../core/memory/lookup.ts";
import { summariseTrace } from "../../../core/protocol/trace.ts";
import { VERSION } from "../../../core/version.ts";
import { errorUrl } from "../../web/dashboard/error/url.ts";
import { prepareRequest, runForOutput } from "./shared/debug-request.ts";
import {
  cwd,
  errorText,
  filePath,
  lineNumber,
  next,
  notesOf,
  projectFields,
  projectParameters,
  storable,
  url,
} from "./shared/parameters.ts";
import { PICK_UP } from "./shared/pick-up.ts";
import { useProject } from "./shared/target.ts";
import { defineTool } from "./tool.ts";

const STILL_RUNNING = "The analysis is still running. Send the same call again to collect it, before editing any file.";

export const debugError = defineTool({
  name: "debug_error",
  title: "Debug an error",
  toolset: "core",
  scope: "memory:write",
  description:
    "Diagnose a failure, your own included, when lookup_error has no confirmed fix. Records it, and returns its source, any known cause and checked fixes, and a debug_log_id.",
  // It runs reproCommand where the relay allows that.
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  input: z.strictObject({
    errorText: errorText
      .optional()
      .describe(
        `${errorText.description} With no error, what you expected and what happened. Not needed with reproCommand.`,
      ),
    language: z.string().optional().describe("Default: detected."),
    codeSnippet: z
      .string()
      .max(50_000)
      .optional()
      .describe("Code to use instead of reading any file. Up to 50,000 characters."),
    snippetStartLine: lineNumber.optional().describe("Its first line in its file. Default 1."),
    filePath,
    cwd,
    reproCommand: storable(500)
      .optional()
      .describe("The failing command, run for its values and suspects if allowed. Up to 500 characters."),
    expected: storable(500).optional().describe("What that command does once the bug is fixed. Up to 500 characters."),
    ...projectParameters,
  }),
  output: Diagnosis.extend({
    status: z.literal("pending").optional().describe("Comes with only `project` and `next`: send the same call again."),
    cached: z.boolean().describe("True when this call was a double send, and got the first one's answer."),
    error: z
      .object({
        headline: z.string(),
        language: z.string().optional(),
        framework: z.string().optional(),
        signature: z.string(),
      })
      .describe("The failure that was recognised in the text."),
    memory: Lookup.extend({ project: z.string() }).describe("A lookup's answer from just before this sighting."),
    checkout: z.string().optional().describe("The folder that the relay serves."),
    url,
    ...projectFields,
    version: z.string().describe("The gateway's."),
    next,
  }),

  async handler(args, context) {
    const { tenant, principal, receivedAt, signal } = context;
    const ran = args.errorText === undefined ? await runForOutput(args, context) : undefined;
    if (ran?.status === "pending") return { status: "pending", project: ran.project, next: STILL_RUNNING };
    const prepared = await prepareRequest({ ...args, errorText: args.errorText ?? ran?.printed ?? "" }, context);
    const { target, checkout, notes: onRequest } = prepared;
    const request = ran
      ? { ...prepared.request, ending: { status: ran.status ?? "exited", exit_code: ran.exit_code } }
      : prepared.request;
    const project = await useProject(target, context);
    const actor = { workspaceId: principal.workspace.id, projectId: project.id, by: principal.user };
    // What a command prints differs from run to run, in its timings at least.
    const key = digest(
      JSON.stringify([principal.user.id, ran ? [args, request.relayId, request.query.signature] : request]),
    );
    // A second attempt could run the command a second time.
    const mayRetry = !(request.reproCommand && checkout);
    const answered = unwrap(
      await tenant.memory(project.id, (memory) => memory.debug(actor, request, key, receivedAt), { mayRetry }),
    );
    if (!answered) return { status: "pending", project: project.name, next: STILL_RUNNING };
    const { answer, cached } = answered;
    if (!signal.aborted) await tenant.memory(project.id, (memory) => memory.collect(answered.key));

    const { headline, language } = request;
    const { notes, ...diagnosis }: Diagnosis = answer;
    const { signature } = diagnosis.memory;
    return {
      ...diagnosis,
      ...(ran && summariseTrace(ran)),
      cached,
      error: { headline, language, framework: classify(request).framework, signature },
      memory: { ...diagnosis.memory, project: project.name },
      project: project.name,
      checkout: checkout?.root,
      url: errorUrl(context, project.id, signature),
      version: VERSION,
      notes: notesOf(...onRequest, ...notes),
      next: nextStep(answer),
    };
  },
});

function nextStep({ fixes, memory, state_now }: Diagnosis): string {
  const close = "call debug_verify with the command, or else report_outcome";
  const own = `Find the cause and fix it. Then ${close} with worked_modified and your change as finalFix.`;
  if (memory.fix?.presence === "present" && fixes.length === 0)
    return `This checkout has the stored fix, and the error is back, so this may be another cause. ${own}`;
  if (fixes.length === 0) return memory.fix ? `The stored fix has failed before, so do not rely on it. ${own}` : own;
  if (fixes[0]?.source === "memory" && memory.fix?.presence) return `${PICK_UP[memory.fix.presence]} Then ${close}.`;
  if (state_now === memory.state || fixes[0]?.source !== "memory")
    return `Check that fix 1 fits, and apply it. Then ${close}.`;
  return `You had fix 1 already and the error is back. If it is not applied here, apply it and report worked. Otherwise: ${own}`;
}

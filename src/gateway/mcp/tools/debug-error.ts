import * as z from "zod";
import { classify } from "../../../analysis/classify.ts";
import { Diagnosis, type Findings } from "../../../analysis/diagnosis.ts";
import { adviseByHistory } from "../../../core/ci/advice.ts";
import { describePickUp } from "../../../core/ci/fix-origin.ts";
import { Lookup } from "../../../core/memory/lookup.ts";
import { summariseTrace } from "../../../core/protocol/trace.ts";
import { VERSION } from "../../../core/version.ts";
import { errorUrl } from "../../http/paths.ts";
import { storable } from "../../http/storable.ts";
import { diagnoseError } from "../../services/diagnosis/diagnose.ts";
import { ADVICE_BY_PRESENCE, collectNotes, listRequestNotes, next, projectFields, url } from "./shared/answers.ts";
import { cwd, errorText, filePath, lineNumber, projectParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

const STILL_RUNNING = "The analysis is still running. Send the same call again to collect it, before editing any file.";

const NOT_RECORDED =
  "Check any fix above, or find the cause yourself. No outcome can be reported: tell the user that the workspace is at its storage limit.";

const WITHOUT_ERROR = "With no error, what you expected and what happened. Not needed with reproCommand.";

const snippet = z.string().max(50_000).optional();
const shortText = storable(500).optional();
const label = z.string().optional();
const Recognised = z.object({ headline: z.string(), language: label, framework: label, signature: z.string() });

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
    errorText: errorText.optional().describe(`${errorText.description} ${WITHOUT_ERROR}`),
    language: z.string().optional().describe("Default: detected."),
    codeSnippet: snippet.describe("Code to use instead of reading any file. Up to 50,000 characters."),
    snippetStartLine: lineNumber.optional().describe("Its first line in its file. Default 1."),
    filePath,
    cwd,
    reproCommand: shortText.describe(
      "The failing command, run for its values and suspects if allowed. Up to 500 characters.",
    ),
    expected: shortText.describe("What that command does once the bug is fixed. Up to 500 characters."),
    ...projectParameters,
  }),
  output: Diagnosis.partial({ state_now: true }).extend({
    debug_log_id: Diagnosis.shape.debug_log_id
      .optional()
      .describe("Names this answer in `report_outcome`. Absent at the storage limit, where nothing is stored."),
    status: z.literal("pending").optional().describe("Comes with only `project` and `next`: send the same call again."),
    cached: z.boolean().describe("True when this call was a double send, and got the first one's answer."),
    error: Recognised.describe("The failure that was recognised in the text."),
    memory: Lookup.extend({ project: z.string() }).describe("A lookup's answer from just before this sighting."),
    checkout: z.string().optional().describe("The folder that the relay serves."),
    url: url.optional(),
    ...projectFields,
    version: z.string().describe("The gateway's."),
    next,
  }),

  async handler(args, context) {
    const diagnosed = await diagnoseError(context, args, context.signal);
    if ("pendingIn" in diagnosed) return { status: "pending", project: diagnosed.pendingIn, next: STILL_RUNNING };
    const { request, project, checkout, cached, trace } = diagnosed;
    const { headline, language } = request;
    const { notes, ...diagnosis } = diagnosed.diagnosis;
    const { signature, history } = diagnosis.memory;
    const byHistory =
      diagnosis.fixes[0]?.source === "memory" ? undefined : adviseByHistory(history, diagnosis.memory.fix);
    return {
      ...diagnosis,
      ...(trace && summariseTrace(trace)),
      cached,
      error: { headline, language, framework: classify(request).framework, signature },
      memory: { ...diagnosis.memory, project: project.name },
      project: project.name,
      checkout: checkout?.root,
      url: project.id && diagnosis.debug_log_id && errorUrl(context, project.id, signature),
      version: VERSION,
      notes: collectNotes(...listRequestNotes(diagnosed), ...notes),
      next: [byHistory, diagnosis.debug_log_id ? adviseNextStep(diagnosed.diagnosis) : NOT_RECORDED]
        .filter(Boolean)
        .join(" To fix it: "),
    };
  },
});

function adviseNextStep({ fixes, memory, state_now }: Findings & Partial<Diagnosis>): string {
  const close = "call debug_verify with the command, or else report_outcome";
  const own = `Find the cause and fix it. Then ${close} with worked_modified and your change as finalFix.`;
  if (memory.fix?.presence === "present" && fixes.length === 0)
    return `This checkout has the stored fix, and the error is back, so this may be another cause. ${own}`;
  if (fixes.length === 0) return memory.fix ? `The stored fix has failed before, so do not rely on it. ${own}` : own;
  const byPresence = describePickUp(memory.fix) ?? (memory.fix?.presence && ADVICE_BY_PRESENCE[memory.fix.presence]);
  if (fixes[0]?.source === "memory" && byPresence) return `${byPresence} Then ${close}.`;
  if (state_now === memory.state || fixes[0]?.source !== "memory")
    return `Check that fix 1 fits, and apply it. Then ${close}.`;
  return `You had fix 1 already and the error is back. If it is not applied here, apply it and report worked. Otherwise: ${own}`;
}

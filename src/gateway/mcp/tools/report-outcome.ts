import * as z from "zod";
import { isWeak } from "../../../core/errors/signature/sign.ts";
import { FIX_KINDS, OUTCOMES } from "../../../core/memory/events.ts";
import { MEMORY_STATES } from "../../../core/memory/record.ts";
import { redact } from "../../../core/redaction/redact.ts";
import { errorUrl } from "../../http/paths.ts";
import { storable } from "../../http/storable.ts";
import { type ReportedOutcome, recordOutcome } from "../../services/memory/outcomes.ts";
import { projectFields, url } from "./shared/answers.ts";
import { projectParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

const OUTRANKED =
  "It is stored under other_fixes, beside a fix that was seen to work. debug_verify would prove this one too.";
const WEAK =
  "The report is kept on the error's page. That error's text would not tell two bugs apart, so lookups show its fix only under similar.";
const IMPLIED = "Not needed.";

const fix = storable(4000).optional();
const prose = (maxChars: number) => storable(maxChars, redact).optional();

export const reportOutcome = defineTool({
  name: "report_outcome",
  title: "Report an outcome",
  toolset: "core",
  scope: "memory:write",
  description:
    "Say how a debug_error answer turned out, unless debug_verify proved the fix. The team gets the fix that held.",
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.strictObject({
    debugLogId: z.string().trim().describe("From that answer."),
    result: z
      .enum(OUTCOMES)
      .describe(
        "worked: an offered fix stopped the error. worked_modified: your changed or own fix did; send finalFix. failed: a fix was applied and did not help. unused: no offered fix was applied. diagnosis_wrong: the root cause given is not the cause.",
      ),
    fixRank: z.int().min(1).max(3).optional().describe("Which offered fix was applied, 1 to 3. Default 1."),
    finalFix: fix.describe(
      "The code or diff that held; with failed, the one of your own that did not. Up to 4,000 characters.",
    ),
    actualFix: fix.describe(
      "What really fixed it, if no offered fix did; with diagnosis_wrong, the real cause. Up to 4,000 characters.",
    ),
    fixKind: z.enum(FIX_KINDS).optional().describe("action: a step that each machine needs, such as an install."),
    newError: prose(4000).describe("With failed: the error seen afterwards. Up to 4,000 characters."),
    toolFeedback: prose(2000).describe("What would have made the answer more useful. Up to 2,000 characters."),
    project: projectParameters.project.describe(IMPLIED),
    projectRoot: projectParameters.projectRoot.describe(IMPLIED),
  }),
  output: z.object({
    recorded: z.boolean().describe("False when this log already had this report, or one that stored a fix."),
    effect: z.string().describe("What memory did with the report."),
    state: z.enum(MEMORY_STATES).describe("The error's state now."),
    url,
    project: projectFields.project,
  }),

  async handler({ debugLogId, project: _project, projectRoot: _projectRoot, ...report }, context) {
    const outcome = await recordOutcome(context, debugLogId, report);
    const { project, signature, lesson, state } = outcome;
    return {
      recorded: lesson !== undefined,
      effect: describeEffect(outcome),
      state: isWeak(signature) ? "seen" : state,
      url: errorUrl(context, project.id, signature),
      project: project.name,
    };
  },
});

function describeEffect({ signature, lesson, isOutranked, wasWatched }: ReportedOutcome): string {
  if (lesson?.held && isWeak(signature)) return WEAK;
  if (isOutranked) return OUTRANKED;
  if (!lesson)
    return "This answer was already reported on or verified, and nothing changed. To report something new, call debug_error again.";
  const effects = [
    lesson.failed && "The fix that failed is listed for a week as one not to repeat.",
    lesson.wrongCause && "That cause will not be given for this error again, and lookups list it as ruled out.",
    lesson.held && "The fix that held is stored, and the next lookup of this error returns it.",
    wasWatched && "It says that a live page was watched, and stopped having the error.",
  ].filter(Boolean);
  return effects.join(" ") || "The report is logged. It changes nothing in memory.";
}

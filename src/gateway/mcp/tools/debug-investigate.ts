import * as z from "zod";
import { Classification } from "../../../analysis/classify.ts";
import { Findings } from "../../../analysis/diagnosis.ts";
import { toSessionId } from "../../../core/ids.ts";
import { VisualReport } from "../../../core/protocol/browser.ts";
import { type Investigation, investigateError } from "../../services/diagnosis/diagnose.ts";
import { collectNotes, listRequestNotes, next, projectFields } from "./shared/answers.ts";
import { cwd, path, projectParameters } from "./shared/parameters.ts";
import { IMAGES } from "./shared/present.ts";
import { defineTool } from "./shared/tool.ts";

const { sources, memory, ...shared } = Findings.omit({ model: true, values: true }).shape;
const Classified = Classification.extend({ summary: z.string(), suggestion: z.string().optional() });
const VisualHint = z.object({ isVisualBug: z.boolean() });
const VisualCapture = VisualReport.pick({ url: true, screenshot: true });

export const debugInvestigate = defineTool({
  name: "debug_investigate",
  title: "Investigate an error",
  toolset: "journal",
  scope: "memory:read",
  description:
    "Look into an error or a described bug: its class, source, git history, environment, past solutions and what rules can tell. Unlike debug_error it runs nothing, asks no model, and counts as no sighting and against no limit.",
  annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.strictObject({
    error: z.string().describe("The error's whole text, or a description of the bug."),
    files: z.array(path).max(20).optional().describe("Files that you suspect. The first three are read."),
    cwd,
    ...projectParameters,
  }),
  output: z.object({
    sessionId: z.string().describe("Names this error. It is the same each time the error is."),
    error: Classified.describe("What kind of failure it is."),
    ...shared,
    sourceCode: sources,
    pastSolutions: memory.describe("What `lookup_error` says."),
    visualHint: VisualHint.optional().describe("Present when it reads like a fault of layout."),
    visualCapture: VisualCapture.optional().describe("The attached screenshot, when the user's config asks for one."),
    ...projectFields,
    nextStep: next,
  }),

  async handler({ error: errorText, ...args }, context) {
    const investigation = await investigateError(context, { ...args, errorText });
    const { request, choice, classification, screenshot } = investigation;
    const { sources, memory, ...findings } = investigation.findings;
    const isVisualBug = classification.category === "visual";
    const seen = screenshot?.ok && screenshot.value.status === "done" ? screenshot.value : undefined;
    const [best] = findings.fixes;
    // A stored fix is somebody else's text, and stays in its own labelled field.
    const suggestion = best?.source === "rules" ? best.text : undefined;
    return {
      sessionId: toSessionId(memory.signature),
      error: { summary: request.headline, ...classification, suggestion },
      ...findings,
      sourceCode: sources,
      pastSolutions: memory,
      visualHint: isVisualBug ? { isVisualBug } : undefined,
      visualCapture: seen && VisualCapture.parse(seen.report),
      [IMAGES]: seen?.images,
      project: choice.project.name,
      notes: collectNotes(...listRequestNotes(investigation), ...findings.notes, ...listScreenshotNotes(investigation)),
      nextStep: best
        ? "Check that fix 1 fits, apply it, and run the command again."
        : "Call debug_trace or debug_probe to see what the code did, or debug_error to record the error and its fix.",
    };
  },
});

function listScreenshotNotes({ screenshot }: Investigation): string[] {
  if (!screenshot) return [];
  if (!screenshot.ok) return [`No screenshot was taken. ${screenshot.error.message}`];
  if (screenshot.value.status === "pending") return ["The page was too slow for a screenshot. Call debug_visual."];
  return screenshot.value.status === "done" ? (screenshot.value.report.notes ?? []) : [];
}

import * as z from "zod";
import { analyse } from "../../../analysis/analyse.ts";
import { Classification, classify } from "../../../analysis/classify.ts";
import { conclude, Findings } from "../../../analysis/diagnosis.ts";
import { sessionIdOf } from "../../../core/ids.ts";
import { EMPTY_MEMORY } from "../../../core/memory/lookup.ts";
import { fitRecall, type Recall, recall } from "../../../core/memory/recall.ts";
import { noteActivity } from "../../services/journal/history.ts";
import { IMAGES } from "../present.ts";
import { autoCapture, VisualCapture } from "./runtime/visual.ts";
import { prepareRequest } from "./shared/debug-request.ts";
import { cwd, next, notesOf, path, projectFields, projectParameters } from "./shared/parameters.ts";
import { defineTool } from "./tool.ts";

const { sources, memory, ...shared } = Findings.omit({ model: true, values: true }).shape;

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
    error: Classification.extend({ summary: z.string(), suggestion: z.string().optional() }).describe(
      "What kind of failure it is.",
    ),
    ...shared,
    sourceCode: sources,
    pastSolutions: memory.describe("What `lookup_error` says."),
    visualHint: z
      .object({ isVisualBug: z.boolean() })
      .optional()
      .describe("Present when it reads like a fault of layout."),
    visualCapture: VisualCapture.optional().describe("The attached screenshot, when the user's config asks for one."),
    ...projectFields,
    nextStep: next,
  }),

  async handler({ error: errorText, ...args }, context) {
    const { tenant, principal } = context;
    const { request, target, checkout, notes } = await prepareRequest({ ...args, errorText }, context);
    const { id } = target.project;
    const known: Recall = id
      ? await tenant.memory(id, (stub) => stub.recall(request.query))
      : recall(request.query, EMPTY_MEMORY, Date.now());
    const classification = classify(request);
    const isVisualBug = classification.category === "visual";
    const analysing = analyse(request, {
      askRelay: (relayId, operation, input) => tenant.relay(principal.user.id, relayId, operation, input),
      recall: () => known,
    });
    const [analysis, seen] = await Promise.all([
      analysing,
      isVisualBug && checkout ? autoCapture(checkout, context) : undefined,
    ]);

    const { sources, memory, ...findings } = conclude(request, analysis, fitRecall(known, analysis.found));
    const rootCause = findings.root_cause ?? undefined;
    await noteActivity(context, id, memory.signature, { tool: "debug_investigate", rootCause });
    const [best] = findings.fixes;
    return {
      sessionId: sessionIdOf(memory.signature),
      // A stored fix is somebody else's text, and stays in its own labelled field.
      error: {
        summary: request.headline,
        ...classification,
        suggestion: best?.source === "rules" ? best.text : undefined,
      },
      ...findings,
      sourceCode: sources,
      pastSolutions: memory,
      visualHint: isVisualBug ? { isVisualBug } : undefined,
      visualCapture: seen?.capture,
      [IMAGES]: seen?.images,
      project: target.project.name,
      notes: notesOf(...notes, ...findings.notes, ...(seen?.notes ?? [])),
      nextStep: best
        ? "Check that fix 1 fits, apply it, and run the command again."
        : "Call debug_trace or debug_probe to see what the code did, or debug_error to record the error and its fix.",
    };
  },
});

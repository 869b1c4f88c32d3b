import * as z from "zod";
import { VisualReport, VisualRequest } from "../../../../core/protocol/browser.ts";
import { LIMITS } from "../../../../core/protocol/debugging.ts";
import { askCheckout } from "../../../services/relays/ask.ts";
import { addProject } from "../shared/advice.ts";
import { projectFields, projectParameters, sessionId } from "../shared/parameters.ts";
import { IMAGES } from "../shared/present.ts";
import { defineTool } from "../shared/tool.ts";

export const debugVisual = defineTool({
  name: "debug_visual",
  title: "See a page",
  toolset: "runtime",
  scope: "relay",
  description:
    "Open the dev server's page in headless Chrome. inspect: boxes, styles, what hides or covers an element. annotate: numbered labels. compare: pixels changed since the last screenshot.",
  annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: true },
  input: z.strictObject({
    ...VisualRequest.shape,
    url: VisualRequest.shape.url.describe("Or a path. Default: the served page."),
    query: VisualRequest.shape.query.describe("CSS selector or text."),
    sessionId,
    ...projectParameters,
  }),
  output: VisualReport.extend(projectFields),

  async handler({ project, projectRoot, sessionId: _, ...request }, context) {
    const input = { ...request, waitMs: LIMITS.waitMs };
    const answer = await askCheckout(context, { project, projectRoot }, "view_page", input);
    const { output } = answer;
    if (output.status === "done") return { ...addProject(output.report, answer), [IMAGES]: output.images };
    return { status: "pending", project: answer.project, next: "The page is still loading. Send the same call again." };
  },
});

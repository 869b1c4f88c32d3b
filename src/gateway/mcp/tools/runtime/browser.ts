import * as z from "zod";
import { PerfReport, PerfRequest, VisualReport, VisualRequest } from "../../../../core/protocol/browser.ts";
import { LIMITS } from "../../../../core/protocol/debugging.ts";
import { askCheckout } from "../../../services/relays/ask.ts";
import { addProject, projectFields } from "../shared/answers.ts";
import { projectParameters, sessionId } from "../shared/parameters.ts";
import { IMAGES } from "../shared/present.ts";
import { defineTool } from "../shared/tool.ts";

export const debugPerf = defineTool({
  name: "debug_perf",
  title: "Measure a page",
  toolset: "runtime",
  scope: "relay",
  description:
    "Measure the dev server's page: LCP, CLS, TBT (times in ms) and the elements behind them. Call before a fix, then after to compare.",
  // A click does whatever the page makes of it.
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  input: z.strictObject({
    ...PerfRequest.shape,
    url: PerfRequest.shape.url.describe("Or a path. Default: the served page."),
    click: PerfRequest.shape.click.describe("A selector to click, for INP."),
    sessionId,
    ...projectParameters,
  }),
  output: PerfReport.extend(projectFields),

  async handler({ project, projectRoot, sessionId: _, ...request }, context) {
    const input = { ...request, waitMs: LIMITS.waitMs };
    const answer = await askCheckout(context, { project, projectRoot }, "measure_page", input);
    if (answer.output.status === "done") return addProject(answer.output.report, answer);
    return { status: "pending", project: answer.project, next: "It is still measuring. Send the same call again." };
  },
});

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

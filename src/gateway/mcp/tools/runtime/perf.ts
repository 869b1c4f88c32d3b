import * as z from "zod";
import { PerfReport, PerfRequest } from "../../../../core/protocol/browser.ts";
import { LIMITS } from "../../../../core/protocol/debugging.ts";
import { askCheckout } from "../../../services/relays/ask.ts";
import { addProject } from "../shared/advice.ts";
import { projectFields, projectParameters, sessionId } from "../shared/parameters.ts";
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

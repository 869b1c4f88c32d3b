import * as z from "zod";
import { PerfReport, PerfRequest } from "../../../../core/protocol/browser.ts";
import { LIMITS } from "../../../../core/protocol/debugging.ts";
import { notesOf, projectFields, projectParameters } from "../shared/parameters.ts";
import { findCheckoutToRun } from "../shared/target.ts";
import { defineTool } from "../tool.ts";
import { relayWithPages, sessionId } from "./shared.ts";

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

  async handler({ project: name, projectRoot, sessionId: _, ...request }, context) {
    const { project, checkout, note } = await findCheckoutToRun({ project: name, projectRoot }, context);
    const input = { ...request, waitMs: LIMITS.waitMs };
    const done = await context.tenant.relay(context.principal.user.id, relayWithPages(checkout), "measure_page", input);
    if (done.status === "pending") {
      return { status: "pending", project: project.name, next: "It is still measuring. Send the same call again." };
    }
    return { ...done.report, notes: notesOf(note, ...(done.report.notes ?? [])), project: project.name };
  },
});

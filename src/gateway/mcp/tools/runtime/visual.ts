import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import type { Checkout } from "../../../../core/projects/checkout.ts";
import { type Image, VisualReport, VisualRequest } from "../../../../core/protocol/browser.ts";
import { LIMITS } from "../../../../core/protocol/debugging.ts";
import { IMAGES } from "../../present.ts";
import { notesOf, projectFields, projectParameters } from "../shared/parameters.ts";
import { findCheckoutToRun } from "../shared/target.ts";
import { type CallContext, defineTool } from "../tool.ts";
import { relayWithPages, sessionId } from "./shared.ts";

/** The rest of an investigation should not wait long for a picture. */
const AUTO_CAPTURE_MS = 20_000;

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

  async handler({ project: name, projectRoot, sessionId: _, ...request }, context) {
    const { project, checkout, note } = await findCheckoutToRun({ project: name, projectRoot }, context);
    const input = { ...request, waitMs: LIMITS.waitMs };
    const seen = await context.tenant.relay(context.principal.user.id, relayWithPages(checkout), "view_page", input);
    if (seen.status === "pending") {
      return { status: "pending", project: project.name, next: "The page is still loading. Send the same call again." };
    }
    const { report, images } = seen;
    return { ...report, notes: notesOf(note, ...(report.notes ?? [])), project: project.name, [IMAGES]: images };
  },
});

export const VisualCapture = VisualReport.pick({ url: true, screenshot: true });

/** The screenshot that goes with a visual bug, if the relay's owner wants one taken. It never fails the call. */
export async function autoCapture(
  checkout: Checkout,
  { tenant, principal }: CallContext,
): Promise<{ capture?: z.infer<typeof VisualCapture>; images?: Image[]; notes: string[] }> {
  try {
    const input = { waitMs: AUTO_CAPTURE_MS };
    const seen = await tenant.relay(principal.user.id, relayWithPages(checkout), "auto_capture", input);
    if (seen.status === "declined") return { notes: [] };
    if (seen.status === "pending") return { notes: ["The page was too slow for a screenshot. Call debug_visual."] };
    return { capture: VisualCapture.parse(seen.report), images: seen.images, notes: seen.report.notes ?? [] };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { notes: [`No screenshot was taken. ${error.message}`] };
  }
}

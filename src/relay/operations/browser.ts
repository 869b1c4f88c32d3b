import { configPath, readConfig } from "../../client/config.ts";
import { Failure } from "../../core/failure.ts";
import type { VisualRequest } from "../../core/protocol/browser.ts";
import { resolveDestination } from "../browser/destination.ts";
import type { Checkout } from "../checkout.ts";
import { type Operation, PENDING } from "./operation.ts";

export const viewPage: Operation<"view_page"> = async (checkout, { waitMs, ...request }) => {
  if ((await readConfig()).visual?.autoCapture === "off") {
    throw new Failure("refused", `The user has turned debug_visual off, with visual.autoCapture in ${configPath()}.`);
  }
  return runView(checkout, request, waitMs);
};

export const autoCapture: Operation<"auto_capture"> = async (checkout, { waitMs }) => {
  const { autoCapture: mode, captureOnInvestigate = true } = (await readConfig()).visual ?? {};
  if (mode === "auto" && captureOnInvestigate) return runView(checkout, { action: "screenshot" }, waitMs);
  return { output: { status: "declined" }, did: "took no screenshot unasked" };
};

export const measurePage: Operation<"measure_page"> = async (checkout, { waitMs, ...request }) => {
  const destination = await resolveDestination(checkout, request.url);
  const { report } = await checkout.measurements.wait(JSON.stringify(request), waitMs, async () => {
    const { measure } = await import("../browser/measure.ts");
    return ({ signal }) => {
      checkout.report(`opening ${destination.url} in a browser${request.click ? `, to click ${request.click}` : ""}`);
      return measure(checkout.root, destination, request, signal);
    };
  });
  if (!report) return { output: PENDING, did: `still measuring ${destination.url}` };
  return { output: { status: "done", report }, did: `measured ${destination.url}` };
};

async function runView(checkout: Checkout, request: VisualRequest, waitMs: number): ReturnType<Operation<"view_page">> {
  const destination = await resolveDestination(checkout, request.url);
  const { report } = await checkout.views.wait(JSON.stringify(request), waitMs, async () => {
    const { view } = await import("../browser/view.ts");
    return ({ signal }) => {
      checkout.report(`opening ${destination.url} in a browser`);
      return view(destination, request, signal);
    };
  });
  if (!report) return { output: PENDING, did: `still looking at ${destination.url}` };
  const sent = request.action === "inspect" ? "described elements" : "sent a picture";
  return { output: report, did: `${sent} of ${destination.url}` };
}

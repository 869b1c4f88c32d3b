import * as z from "zod";
import type { Channel } from "../debug/v8/channel.ts";
import { parseOrigin } from "../grants/origins.ts";
import { type Destination, howToAllow } from "./destination.ts";
import { cleanPageText } from "./page-text.ts";

const STOPS_NAMED = 3;

const Paused = z.object({ requestId: z.string(), frameId: z.string(), request: z.object({ url: z.string() }) });

/**
 * Stops every document that may not be opened, before it is requested. It listens to the browser and not to a tab, so
 * it also sees frames, popups, each hop of a redirect, and the tab that Lighthouse opens.
 */
export class NavigationGuard {
  /** One sentence for each blocked document, with its origin and the reason. */
  readonly #stops = new Set<string>();
  readonly #lastByFrame = new Map<string, string>();

  static async attach(browser: Channel, destination: Destination): Promise<NavigationGuard> {
    const guard = new NavigationGuard();
    browser.on("Fetch.requestPaused", Paused, async ({ requestId, frameId, request }) => {
      const stop = await findBlockReason(request.url, destination);
      if (!stop) return browser.post("Fetch.continueRequest", { requestId });
      guard.#stops.add(stop);
      guard.#lastByFrame.set(frameId, stop);
      // Unlike any other reason, this one leaves the frame showing what it was.
      return browser.post("Fetch.failRequest", { requestId, errorReason: "Aborted" });
    });
    await browser.tell("Fetch.enable", { patterns: [{ resourceType: "Document" }] });
    await browser.tell("Browser.setDownloadBehavior", { behavior: "deny" });
    return guard;
  }

  /** Why this frame's navigation was blocked, if we blocked it. */
  describeBlock(frameId: string): string | undefined {
    const stop = this.#lastByFrame.get(frameId);
    return stop && `The page redirects to ${stop}`;
  }

  get notes(): string[] {
    const stops = [...this.#stops].slice(0, STOPS_NAMED);
    return stops.map((stop) => `A frame, popup or navigation was stopped on its way to ${stop}`);
  }
}

async function findBlockReason(url: string, { origins, checkUrl, root }: Destination): Promise<string | undefined> {
  const origin = parseOrigin(url);
  if (!origin) return "an address that is no web page.";
  if (!origins.includes(origin)) return `${origin}, which the browser may not open. ${howToAllow(origin, root)}`;
  const objection = await checkUrl(url);
  return objection && `an address that the browser may not open. ${cleanPageText(objection, 400)}`;
}

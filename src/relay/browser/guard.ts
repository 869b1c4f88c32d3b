import * as z from "zod";
import type { Channel } from "../debug/v8/channel.ts";
import { originOf } from "../grants/origins.ts";
import { type Destination, howToAllow } from "./destination.ts";

const ORIGINS_NAMED = 3;

const Paused = z.object({ requestId: z.string(), frameId: z.string(), request: z.object({ url: z.string() }) });

/**
 * Stops every document from an origin that is not allowed, before it is requested. It listens to the browser and not
 * to a tab, so it also sees frames, popups, each hop of a redirect, and the tab that Lighthouse opens.
 */
export class Guard {
  readonly #destination: Destination;
  readonly #origins = new Set<string | undefined>();
  readonly #lastByFrame = new Map<string, string | undefined>();

  static async over(browser: Channel, destination: Destination): Promise<Guard> {
    const guard = new Guard(destination);
    browser.on("Fetch.requestPaused", Paused, ({ requestId, frameId, request }) => {
      const origin = originOf(request.url);
      if (origin && destination.origins.includes(origin)) {
        void browser.post("Fetch.continueRequest", { requestId });
        return;
      }
      guard.#origins.add(origin);
      guard.#lastByFrame.set(frameId, origin);
      // Unlike any other reason, this one leaves the frame showing what it was.
      void browser.post("Fetch.failRequest", { requestId, errorReason: "Aborted" });
    });
    await browser.tell("Fetch.enable", { patterns: [{ resourceType: "Document" }] });
    await browser.tell("Browser.setDownloadBehavior", { behavior: "deny" });
    return guard;
  }

  private constructor(destination: Destination) {
    this.#destination = destination;
  }

  /** Why this frame did not get where it was going, if that was our doing. */
  refusalFor(frameId: string): string | undefined {
    if (!this.#lastByFrame.has(frameId)) return undefined;
    return this.#explain("The page redirects to", this.#lastByFrame.get(frameId));
  }

  get notes(): string[] {
    const origins = [...this.#origins].slice(0, ORIGINS_NAMED);
    return origins.map((origin) => this.#explain("A frame, popup or navigation was stopped on its way to", origin));
  }

  #explain(start: string, origin: string | undefined): string {
    if (!origin) return `${start} an address that is no web page.`;
    return `${start} ${origin}, which the browser may not open. ${howToAllow(origin, this.#destination.root)}`;
  }
}

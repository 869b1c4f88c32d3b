import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import type { Box } from "../../core/protocol/browser.ts";
import { redactCredentials } from "../../core/redaction/redact.ts";
import { printable, shorten } from "../../core/text/printable.ts";
import type { Channel } from "../debug/v8/protocol.ts";
import type { Browser } from "./browser.ts";

export const DEFAULT_VIEWPORT: Pick<Box, "width" | "height"> = { width: 1280, height: 720 };

const ExceptionDetails = z.object({
  text: z.string(),
  exception: z.object({ description: z.string().optional() }).optional(),
});

const Evaluated = z.object({
  result: z.object({ value: z.unknown().optional(), objectId: z.string().optional() }),
  exceptionDetails: ExceptionDetails.optional(),
});

/** One tab, with cookies, storage and cache of its own. */
export class Tab {
  readonly channel: Channel;
  /** The id of the tab, and of its main frame. */
  readonly id: string;
  readonly close: () => Promise<void>;
  #world: number | undefined;

  static async open({ pipe, userAgent }: Browser, viewport = DEFAULT_VIEWPORT): Promise<Tab> {
    const { browser } = pipe;
    const context = await browser.ask("Target.createBrowserContext", {}, z.object({ browserContextId: z.string() }));
    await browser.tell("Browser.setDownloadBehavior", { behavior: "deny", ...context });
    const wanted = { url: "about:blank", ...context };
    const { targetId } = await browser.ask("Target.createTarget", wanted, z.object({ targetId: z.string() }));
    const channel = await pipe.attach(targetId);
    channel.on("Page.javascriptDialogOpening", z.unknown(), () => {
      void channel.post("Page.handleJavaScriptDialog", { accept: false });
    });
    await Promise.all([
      channel.tell("Page.enable"),
      channel.tell("Emulation.setUserAgentOverride", { userAgent }),
      channel.tell("Emulation.setFocusEmulationEnabled", { enabled: true }),
      channel.tell("Emulation.setDeviceMetricsOverride", { ...viewport, deviceScaleFactor: 1, mobile: false }),
    ]);
    return new Tab(channel, targetId, () => browser.post("Target.disposeBrowserContext", context));
  }

  private constructor(channel: Channel, id: string, close: () => Promise<void>) {
    this.channel = channel;
    this.id = id;
    this.close = close;
  }

  /** Runs our scripts in an isolated world of the current document, where the page cannot see or change them. */
  async install(...scripts: string[]): Promise<void> {
    const wanted = { frameId: this.id, worldName: "dejabug" };
    const world = await this.channel.ask("Page.createIsolatedWorld", wanted, z.object({ executionContextId: z.int() }));
    this.#world = world.executionContextId;
    for (const script of scripts) await this.#evaluate(`(() => {${script}\n})()`, true);
  }

  /** Calls a function that those scripts define. */
  async call<T>(name: string, args: unknown[], answer: z.ZodType<T>): Promise<T> {
    return this.value(`${name}(...${JSON.stringify(args)})`, answer);
  }

  async value<T>(expression: string, answer: z.ZodType<T>): Promise<T> {
    return answer.parse((await this.#evaluate(expression, true)).value);
  }

  /** The protocol's object id for an expression's value. */
  async handle(expression: string): Promise<string | undefined> {
    return (await this.#evaluate(expression, false)).objectId;
  }

  async #evaluate(expression: string, returnByValue: boolean): Promise<z.infer<typeof Evaluated>["result"]> {
    const params = { expression, contextId: this.#world, returnByValue, awaitPromise: true };
    const { result, exceptionDetails } = await this.channel.ask("Runtime.evaluate", params, Evaluated);
    if (exceptionDetails)
      throw new Failure("unsupported", `The page could not be read. ${describeException(exceptionDetails)}`);
    return result;
  }
}

function describeException({ text, exception }: z.infer<typeof ExceptionDetails>): string {
  return cleanPageText((exception?.description ?? text).split("\n", 1)[0] ?? "");
}

const QUIET_MS = 500;
/** A page that polls or streams is never quiet. */
const SETTLE_MS = 10_000;
const ERRORS_KEPT = 3;
/** Anything else is a file or data, which a picture would show unredacted. */
const PAGE_TYPE = /^(?:text\/html|application\/xhtml\+xml)$/;

const Request = z.object({ requestId: z.string(), type: z.string().optional() });
const Response = Request.extend({
  frameId: z.string(),
  response: z.object({ status: z.number(), mimeType: z.string() }),
});
const Frame = z.object({ frameId: z.string() });
const Navigated = z.object({ errorText: z.string().optional(), isDownload: z.boolean().optional() });

interface Loaded {
  /** Grows for as long as the tab is open. */
  errors: Set<string>;
  notes: string[];
}

/** Opens the page, and waits until it has loaded and its requests have stopped. */
export async function load({ guard }: Browser, { channel, id }: Tab, url: string): Promise<Loaded> {
  const errors = new Set<string>();
  const underWay = new Set<string>();
  let lastActivityAt = Date.now();
  let answer = { status: 0, mimeType: "text/html" };
  const mark = (what: string, isUnderWay: boolean): void => {
    if (isUnderWay) underWay.add(what);
    else underWay.delete(what);
    lastActivityAt = Date.now();
  };

  channel.on("Network.requestWillBeSent", Request, ({ requestId, type }) => {
    // Only these types are awaited: the end of a worker's script or a frame's document may be reported to another
    // target.
    mark(requestId, /^(?:Fetch|XHR|Script|Stylesheet|Image|Font)$/.test(type ?? ""));
  });
  channel.on("Network.loadingFinished", Request, ({ requestId }) => mark(requestId, false));
  channel.on("Network.loadingFailed", Request, ({ requestId }) => mark(requestId, false));
  channel.on("Page.frameStartedLoading", Frame, ({ frameId }) => {
    if (frameId !== id) return;
    // The previous document's pending requests will never finish.
    underWay.clear();
    mark(id, true);
  });
  channel.on("Page.frameStoppedLoading", Frame, ({ frameId }) => mark(frameId, false));
  channel.on("Network.responseReceived", Response, ({ frameId, type, response }) => {
    if (frameId === id && type === "Document") answer = response;
  });
  channel.on("Runtime.exceptionThrown", z.object({ exceptionDetails: ExceptionDetails }), ({ exceptionDetails }) => {
    if (errors.size < ERRORS_KEPT) errors.add(describeException(exceptionDetails));
  });
  await Promise.all([channel.tell("Network.enable"), channel.tell("Runtime.enable")]);

  const { errorText, isDownload } = await channel.ask("Page.navigate", { url }, Navigated);
  if (errorText) throw toLoadFailure(url, errorText, guard.describeBlock(id), isDownload);
  const deadline = Date.now() + SETTLE_MS;
  const isQuiet = (): boolean => underWay.size === 0 && Date.now() - lastActivityAt >= QUIET_MS;
  let isOpen = true;
  channel.onClose(() => {
    isOpen = false;
  });
  while (isOpen && !isQuiet() && Date.now() < deadline) await sleep(50);

  const { status, mimeType } = answer;
  if (!PAGE_TYPE.test(mimeType)) {
    const got = `The server answered with status ${status} and ${cleanPageText(mimeType, 80)}`;
    throw new Failure("refused", `${got}, and the browser shows only HTML pages. read_file reads a project's files.`);
  }
  const notes: string[] = [];
  if (status >= 400) notes.push(`The server answered with status ${status}.`);
  if (!isQuiet())
    notes.push(`The page was still making requests after ${SETTLE_MS / 1000} s, and was taken as it stood.`);
  return { errors, notes };
}

function toLoadFailure(url: string, errorText: string, refusal: string | undefined, isDownload = false): Failure {
  if (refusal) return new Failure("refused", refusal);
  if (isDownload) return new Failure("refused", `${cleanPageText(url)} is a download, and the browser saves none.`);
  if (errorText.includes("UNSAFE_REDIRECT")) {
    return new Failure("refused", "The page redirects to an address that is no web page.");
  }
  const hint = errorText.includes("CONNECTION_REFUSED") ? " Is its server running?" : "";
  return new Failure("unavailable", `The browser could not load ${cleanPageText(url)} (${errorText}).${hint}`);
}

/** A page's text as one short line. It is redacted first, since half a credential would not be recognised. */
export function cleanPageText(text: string, limit = 200): string {
  const redacted = redactCredentials(printable(text.slice(0, 10_000)));
  return shorten(redacted.replace(/\s+/g, " ").trim(), limit);
}

export function cleanOptionalText(text: string | undefined, limit?: number): string | undefined {
  return (text && cleanPageText(text, limit)) || undefined;
}

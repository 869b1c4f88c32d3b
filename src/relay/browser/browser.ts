import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Duplex, type Readable, type Writable } from "node:stream";
import * as z from "zod";
import { withinDeadline } from "../../core/deadline.ts";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { VERSION } from "../../core/version.ts";
import { Channel } from "../debug/v8/protocol.ts";
import { parseOrigin } from "../grants/origins.ts";
import { Output } from "../run/output.ts";
import { ProcessTree } from "../run/process-tree.ts";
import { createScratchFolder } from "../run/scratch-folder.ts";
import { type Destination, howToAllow } from "./destination.ts";
import { findBrowser } from "./find.ts";
import { cleanPageText } from "./tab.ts";

/** The browser makes a socket in its temporary folder, and a socket's whole path must fit about 100 bytes. */
const SHORT_PATH_CHARS = 50;

export interface Browser {
  pipe: Pipe;
  guard: NavigationGuard;
  userAgent: string;
  /** Removed with the browser. */
  folder: string;
  /** Its DevTools port, if one was asked for. */
  port(): number | undefined;
}

interface BrowserOptions {
  destination: Destination;
  signal: AbortSignal;
  /** Lighthouse cannot use the pipe. */
  needsPort?: boolean;
}

/** Runs `use` with a headless browser and a fresh profile, and removes both afterwards. */
export async function withBrowser<T>(options: BrowserOptions, use: (browser: Browser) => Promise<T>): Promise<T> {
  const { destination, signal, needsPort = false } = options;
  const program = requireBrowser(destination.root);
  const folder = await createScratchFolder();
  let tree: ProcessTree | undefined;
  const stop = (): void => void tree?.kill();
  try {
    tree = await start(program, folder.path, needsPort);
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();
    return await use(await connect(tree, program, folder.path, destination));
  } finally {
    signal.removeEventListener("abort", stop);
    await tree?.kill();
    await folder.remove();
  }
}

function requireBrowser(root: string): string {
  const program = findBrowser(root);
  if (program) return program;
  const named = process.env.CHROME_PATH;
  const reason = named
    ? `The relay's CHROME_PATH, ${named}, is not a program. The user can correct it or unset it.`
    : "The relay's machine has no Chrome, Chromium or Edge. The user can install one, or name it in CHROME_PATH.";
  throw new Failure("unsupported", reason);
}

async function start(program: string, folder: string, needsPort: boolean): Promise<ProcessTree> {
  const profile = join(folder, "profile");
  await mkdir(join(profile, "Default"), { recursive: true });
  await writeFile(join(profile, "Default", "Preferences"), JSON.stringify(PREFERENCES));
  const env = { BREAKPAD_DUMP_LOCATION: folder, ...(folder.length <= SHORT_PATH_CHARS && { TMPDIR: folder }) };
  return ProcessTree.start({ argv: [program, ...buildFlags(profile, needsPort)], cwd: folder, env }, 2);
}

async function connect(tree: ProcessTree, program: string, folder: string, to: Destination): Promise<Browser> {
  const [, stdout, stderr, input, output] = tree.child.stdio;
  if (!(input instanceof Duplex && output instanceof Duplex)) throw new Error("The browser has no pipe.");
  const printed = new Output();
  printed.follow(stdout);
  printed.follow(stderr);

  const pipe = new Pipe(input, output);
  const Version = z.object({ userAgent: z.string() });
  const version = await pipe.browser.ask("Browser.getVersion", {}, Version).catch(ignoreFailure);
  if (!version) {
    await withinDeadline(tree.ended, 1_000);
    throw new Failure("unavailable", `${program} did not start as a browser. ${printed.tail(600)}`.trim());
  }
  return {
    pipe,
    guard: await NavigationGuard.attach(pipe.browser, to),
    userAgent: `${version.userAgent} Dejabug/${VERSION}`,
    folder,
    port: () => Number(/DevTools listening on ws:\/\/127\.0\.0\.1:(\d+)/.exec(printed.whole)?.[1]) || undefined,
  };
}

const FEATURES_OFF = [
  // These contact Google's servers.
  "AutofillServerCommunication",
  "CertificateTransparencyComponentUpdater",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "Translate",
  // This would load a page that the guard has not seen.
  "Prerender2",
];

/** The browser refuses this port without trying it. */
const NOWHERE = "https://127.0.0.1:0";

/** A profile's settings. The 2 turns off the loading of pages in advance. */
const PREFERENCES = { net: { network_prediction_options: 2 }, signin: { allowed_on_next_startup: false } };

function buildFlags(profile: string, needsPort: boolean): string[] {
  return [
    "--headless=new",
    `--user-data-dir=${profile}`,
    "--remote-debugging-pipe",
    ...(needsPort ? ["--remote-debugging-port=0"] : []),
    // Chrome refuses to start as root with its sandbox on.
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    "--no-first-run",
    "--no-default-browser-check",
    "--no-pings",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    `--disable-features=${FEATURES_OFF.join(",")}`,
    "--metrics-recording-only",
    // No flag stops it asking for components that it needs, or for the Google accounts that are signed in.
    `--component-updater=url-source=${NOWHERE}`,
    `--gaia-url=${NOWHERE}`,
    // Or the system would ask for the user's keychain.
    "--password-store=basic",
    "--use-mock-keychain",
    // Dev servers sign their own certificates.
    "--allow-insecure-localhost",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--mute-audio",
    "about:blank",
  ];
}

const STOPS_NAMED = 3;

const Paused = z.object({ requestId: z.string(), frameId: z.string(), request: z.object({ url: z.string() }) });

/**
 * Stops every document that may not be opened, before it is requested. It listens to the browser and not to a tab, so
 * it also sees frames, popups, each hop of a redirect, and the tab that Lighthouse opens.
 */
class NavigationGuard {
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

const Addressed = z.object({ sessionId: z.string().optional() });

/** A channel to the browser or to one tab. It rewords the debugger's failures in terms of pages. */
class BrowserChannel extends Channel {
  override ask<T>(method: string, params: object, answer: z.ZodType<T>): Promise<T> {
    return super.ask(method, params, answer).catch((error: unknown) => {
      if (!(error instanceof Failure) || error.code === "unsupported") throw error;
      if (error.code === "timeout") {
        throw new Failure("timeout", "The page did not answer for 20 s. Its server may hang, or a script may loop.");
      }
      if (error.code === "not_found") throw new Failure("unavailable", "The browser or its tab closed. Try again.");
      throw new Failure("unavailable", `The page may have reloaded meanwhile. Try again. ${error.message}`);
    });
  }
}

/** The DevTools protocol over `--remote-debugging-pipe`: JSON messages, each ending in NUL. */
class Pipe {
  readonly browser: Channel;
  readonly #input: Writable;
  readonly #tabs = new Map<string, Channel>();

  constructor(input: Writable, output: Readable) {
    this.#input = input.on("error", () => {});
    this.browser = new BrowserChannel((text) => input.write(`${text}\0`));
    let unfinished = "";
    output.setEncoding("utf8").on("data", (chunk: string) => {
      const [first = "", ...rest] = chunk.split("\0");
      const messages = [unfinished + first, ...rest];
      unfinished = messages.pop() ?? "";
      for (const text of messages) this.#deliver(text);
    });
    output.on("error", () => {});
    output.on("close", () => {
      for (const channel of [this.browser, ...this.#tabs.values()]) channel.close();
    });
  }

  async attach(targetId: string): Promise<Channel> {
    const attached = z.object({ sessionId: z.string() });
    const { sessionId } = await this.browser.ask("Target.attachToTarget", { targetId, flatten: true }, attached);
    const address = `{"sessionId":${JSON.stringify(sessionId)},`;
    const channel = new BrowserChannel((text) => this.#input.write(`${address}${text.slice(1)}\0`));
    channel.on("Inspector.targetCrashed", z.unknown(), () => channel.close());
    this.#tabs.set(sessionId, channel);
    return channel;
  }

  #deliver(text: string): void {
    const sessionId = parseJson(Addressed, text)?.sessionId;
    (sessionId ? this.#tabs.get(sessionId) : this.browser)?.receive(text);
  }
}

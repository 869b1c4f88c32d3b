import { randomUUID } from "node:crypto";
import { realpath } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { loadAccount } from "../../client/account.ts";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { escapeInvisible } from "../../core/text/printable.ts";
import { shellWord } from "../../core/text/shell.ts";
import { toSafeLabel } from "../../relay/capture/events.ts";
import { Checkout, type Served } from "../../relay/checkout.ts";
import { type GrantFlags, Grants } from "../../relay/grants/grants.ts";
import { startPageProxy } from "../../relay/page/proxy.ts";
import { Dismissed, stayConnected } from "../../relay/relay.ts";
import { openRoot, relativeInside } from "../../relay/root.ts";
import { buildEnvironment } from "../../relay/run/command.ts";
import type { Ending } from "../../relay/run/process-tree.ts";
import { exitLike, passThrough } from "../run/pass-through.ts";
import { Logs } from "../serve/logs.ts";
import { ServerFinder } from "../serve/server-finder.ts";
import { ServerProcesses } from "../serve/server-processes.ts";
import { findTauri } from "../serve/tauri.ts";
import { applyStyle } from "../terminal.ts";

/** How long one of our messages waits for the dev server to finish its line. */
const MAX_WAIT_MS = 250;

const RELAY_RETRY_MS = 5_000;

/** Below the ports that systems hand out at random. */
const USUAL_PORTS = { first: 20_000, count: 10_000 };

/** The proxy between a browser and the dev server. With --no-proxy, it takes only the Vite plugin's reports. */
interface ServerProxy extends Served {
  env: Record<string, string>;
  /** The dev server's address through the proxy. Undefined with --no-proxy, or until the server is found. */
  proxiedUrl(): string | undefined;
  close(): Promise<void>;
}

/** An agent that is waiting for output gets this long to read why the server died. */
const LAST_READ_MS = 2_000;

interface Options extends GrantFlags {
  root?: string;
  log?: string[];
  upstream?: string;
  port?: number;
  proxy: boolean;
}

export async function serve(argv: [string, ...string[]], options: Options): Promise<void> {
  const named = options.upstream === undefined ? undefined : parseUpstream(options.upstream);
  const root = await openRoot(options.root);
  const cwd = relativeInside(root.path, await realpath(".")) ?? "";
  const [messages, processes, stop] = [new MessagePrinter(), new ServerProcesses(), new AbortController()];
  // The dev server owns standard input, so no grant can be asked for at the terminal.
  const checkout = new Checkout(root, await Grants.from(root, options), (line) => messages.print(line));
  const { capture } = checkout;
  const tauri = await findTauri(root, cwd);
  const logs = await Logs.open(checkout, options.log ?? [], tauri?.logFolder);
  const upstream = new ServerFinder(() => processes.pids());
  const proxy = await openProxy(checkout, options, () => named ?? upstream.url);

  const command = argv.map(shellWord).join(" ");
  checkout.served = proxy;
  capture.describeServed = () => {
    const url = proxy.proxiedUrl();
    return { command: toSafeLabel(command), url: url && toSafeLabel(url), logs: logs.names.map(toSafeLabel) };
  };
  const announce = (): void => {
    if (options.proxy) messages.print(`Open ${proxy.proxiedUrl()} and your agents see that page's console and errors.`);
  };
  const onLine = (line: string): void => upstream.read(line);
  const sinks = ["stdout", "stderr"].map(() => capture.openSink({ source: "terminal", cwd, onLine }));

  let onEnd: ((ending: Ending) => void) | undefined;
  const finished = await passThrough(argv, {
    env: buildServerEnvironment(tauri?.env ?? {}, { ...proxy.env, ...processes.env }),
    onStart(pid) {
      processes.track(pid);
      onEnd = capture.track("terminal", pid, command);
      void runServerRelay(checkout, stop.signal);
      void logs.follow(stop.signal);
      if (named) announce();
      else void upstream.follow(stop.signal, announce);
    },
    onText(text, stream) {
      sinks[stream]?.write(text);
      if (stream === 0) messages.noteOutput(text);
    },
    afterExit: () => processes.end(),
  });

  const isAwaited = capture.waiting > 0 && !finished.isVoid;
  for (const sink of sinks) sink.end();
  onEnd?.(finished.signal ? { signal: finished.signal } : { code: finished.exitCode });
  if (isAwaited) await sleep(LAST_READ_MS);
  stop.abort();
  await Promise.all([checkout.close(), proxy.close()]);
  messages.flush();
  await exitLike(finished);
}

/** The dev server's environment. The user's variables override `defaults`, and `ours` override the user's. */
function buildServerEnvironment(defaults: Record<string, string>, ours: Record<string, string>): NodeJS.ProcessEnv {
  // A program that writes to our pipe would otherwise drop its colours and buffer its output.
  const hasColour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const colours = hasColour ? { FORCE_COLOR: "1", CARGO_TERM_COLOR: "always" } : {};
  return { PYTHONUNBUFFERED: "1", ...colours, ...defaults, ...buildEnvironment({ env: ours }) };
}

async function openProxy(checkout: Checkout, options: Options, upstream: () => URL | undefined): Promise<ServerProxy> {
  const { root, capture } = checkout;
  const { port, proxy: isProxied } = options;
  const settings = { root, upstream: () => upstream()?.origin, onlyReports: !isProxied };
  const start = (at: number): ReturnType<typeof startPageProxy> =>
    startPageProxy({ ...settings, port: at, onSignal: (signal) => capture.signal(signal) });
  // Browser storage is per port, so each folder gets the same port every time.
  const usual = USUAL_PORTS.first + (Number.parseInt(root.id.slice(0, 8), 16) % USUAL_PORTS.count);
  const proxy = await (port === undefined ? start(usual).catch(() => start(0)) : start(port));
  const proxiedUrl = (): string | undefined => {
    const path = upstream()?.pathname;
    return isProxied && path ? proxy.origin + path : undefined;
  };
  return {
    env: proxy.env,
    proxiedUrl,
    url: () => proxiedUrl() ?? upstream()?.href,
    origins: () => [proxiedUrl(), upstream()].flatMap((url) => (url ? new URL(url).origin : [])),
    close: () => proxy.close(),
  };
}

function parseUpstream(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new Failure("invalid_argument", "--upstream takes the dev server's address, such as http://localhost:3000.");
}

/** Runs a relay beside the dev server, and retries. No failure stops the dev server, and each is printed once. */
async function runServerRelay(checkout: Checkout, signal: AbortSignal): Promise<void> {
  const { root, say } = checkout;
  const server = randomUUID();
  const said = new Set<string>();
  const sayOnce = (line: string): void => {
    if (!said.has(line)) say(line);
    said.add(line);
  };
  let lastKey: string | undefined;
  while (!signal.aborted) {
    try {
      const account = await loadAccount([root.path, root.repository]);
      // A key that was refused would be refused again, but a later `dejabug login` brings another.
      const isUntried = account.token !== lastKey;
      lastKey = account.token;
      if (isUntried) await stayConnected(checkout, { account, signal, server, onOutdated: sayOnce });
    } catch (error) {
      sayOnce(`${getErrorMessage(error)} The dev server runs on, and no agent can see it until then.`);
      if (error instanceof Dismissed) return;
    }
    await sleep(RELAY_RETRY_MS, undefined, { signal }).catch(() => {});
  }
}

/** Prints our messages between the dev server's lines, waiting briefly if it is in the middle of one. */
class MessagePrinter {
  #held: string[] = [];
  #isMidLine = false;
  #timer: NodeJS.Timeout | undefined;

  print(line: string): void {
    const prefix = applyStyle("dim", `${new Date().toTimeString().slice(0, 8)} [dejabug]`);
    this.#held.push(`${prefix} ${escapeInvisible(line)}\n`);
    if (this.#isMidLine) this.#timer ??= setTimeout(() => this.flush(), MAX_WAIT_MS);
    else this.flush();
  }

  /** Call this with each piece of the dev server's output, after it is printed. */
  noteOutput(text: string): void {
    this.#isMidLine = !text.endsWith("\n");
    if (!this.#isMidLine) this.flush();
  }

  flush(): void {
    if (this.#held.length === 0) return;
    clearTimeout(this.#timer);
    process.stdout.write((this.#isMidLine ? "\n" : "") + this.#held.join(""));
    [this.#held, this.#isMidLine, this.#timer] = [[], false, undefined];
  }
}

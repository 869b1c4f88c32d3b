import { realpath } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { shellWord } from "../../core/text/shell.ts";
import { toSafeLabel } from "../../relay/capture/events.ts";
import { Checkout } from "../../relay/checkout.ts";
import { type GrantFlags, Grants } from "../../relay/grants/grants.ts";
import { openRoot, relativeInside } from "../../relay/root.ts";
import { buildEnvironment } from "../../relay/run/command.ts";
import type { Ending } from "../../relay/run/process-tree.ts";
import { exitLike, passThrough } from "../run/pass-through.ts";
import { Logs } from "../serve/logs.ts";
import { MessagePrinter } from "../serve/message-printer.ts";
import { openProxy, type ProxyOptions, parseUpstream } from "../serve/proxy.ts";
import { runServerRelay } from "../serve/relay.ts";
import { ServerFinder } from "../serve/server-finder.ts";
import { ServerProcesses } from "../serve/server-processes.ts";
import { findTauri } from "../serve/tauri.ts";

/** An agent that is waiting for output gets this long to read why the server died. */
const LAST_READ_MS = 2_000;

interface Options extends GrantFlags, ProxyOptions {
  root?: string;
  log?: string[];
  upstream?: string;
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
  const sinks = ["stdout", "stderr"].map(() =>
    capture.openSink({ source: "terminal", cwd, onLine: (line) => upstream.read(line) }),
  );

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

import { realpath } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { shellWord } from "../../core/text/shell.ts";
import { labelOf } from "../../relay/capture/label.ts";
import { Checkout } from "../../relay/checkout.ts";
import { type GrantFlags, Grants } from "../../relay/grants/grants.ts";
import { openRoot, within } from "../../relay/root.ts";
import type { Ending } from "../../relay/run/process-tree.ts";
import { endAs, passThrough } from "../run/pass-through.ts";
import { serverEnvironment } from "../serve/environment.ts";
import { Family } from "../serve/family.ts";
import { type FrontOptions, openFront, parseUpstream } from "../serve/front.ts";
import { Logs } from "../serve/logs.ts";
import { relayBeside } from "../serve/relaying.ts";
import { findTauri } from "../serve/tauri.ts";
import { Upstream } from "../serve/upstream.ts";
import { Voice } from "../serve/voice.ts";

/** An agent that is waiting for output gets this long to read why the server died. */
const LAST_READ_MS = 2_000;

interface Options extends GrantFlags, FrontOptions {
  root?: string;
  log?: string[];
  upstream?: string;
}

export async function serve(argv: [string, ...string[]], options: Options): Promise<void> {
  const named = options.upstream === undefined ? undefined : parseUpstream(options.upstream);
  const root = await openRoot(options.root);
  const cwd = within(root.path, await realpath(".")) ?? "";
  const [voice, family, stop] = [new Voice(), new Family(), new AbortController()];
  // Standard input is the dev server's, so nothing is asked at the terminal.
  const checkout = new Checkout(root, await Grants.from(root, options), (line) => voice.say(line));
  const { capture } = checkout;
  const tauri = await findTauri(root, cwd);
  const logs = await Logs.open(checkout, options.log ?? [], tauri?.logFolder);
  const upstream = new Upstream(() => family.pids());
  const front = await openFront(checkout, options, () => named ?? upstream.url);

  const command = argv.map(shellWord).join(" ");
  checkout.served = front;
  capture.describeServed = () => {
    const url = front.proxied();
    return { command: labelOf(command), url: url && labelOf(url), logs: logs.names.map(labelOf) };
  };
  const announce = (): void => {
    if (options.proxy) voice.say(`Open ${front.proxied()} and your agents see that page's console and errors.`);
  };
  const inlets = ["stdout", "stderr"].map(() =>
    capture.inlet({ source: "terminal", cwd, onLine: (line) => upstream.read(line) }),
  );

  let onEnd: ((ending: Ending) => void) | undefined;
  const finished = await passThrough(argv, {
    env: serverEnvironment(tauri?.env ?? {}, { ...front.env, ...family.env }),
    onStart(pid) {
      family.adopt(pid);
      onEnd = capture.track("terminal", pid, command);
      void relayBeside(checkout, stop.signal);
      void logs.follow(stop.signal);
      if (named) announce();
      else void upstream.follow(stop.signal, announce);
    },
    onText(text, stream) {
      inlets[stream]?.write(text);
      if (stream === 0) voice.after(text);
    },
    afterExit: () => family.end(),
  });

  const isAwaited = capture.waiting > 0 && !finished.isVoid;
  for (const inlet of inlets) inlet.end();
  onEnd?.(finished.signal ? { signal: finished.signal } : { code: finished.exitCode });
  if (isAwaited) await sleep(LAST_READ_MS);
  stop.abort();
  await Promise.all([checkout.close(), front.close()]);
  voice.flush();
  await endAs(finished);
}

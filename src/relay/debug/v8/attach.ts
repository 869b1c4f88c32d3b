import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";
import { shorten } from "../../../core/text/printable.ts";
import { Output } from "../../run/output.ts";
import { request } from "../../run/request.ts";
import type { Debuggee, Setup } from "../debuggee.ts";
import { isHeldScript } from "./agent/settings.ts";
import type { Channel } from "./channel.ts";
import { openInspector } from "./inspector-socket.ts";
import { LoadPauses } from "./load-pauses.ts";
import { type Loading, Program } from "./program.ts";
import { RemoteObject } from "./protocol.ts";
import { watchWorkers } from "./workers.ts";

const Listing = z.array(z.object({ type: z.string(), url: z.string(), webSocketDebuggerUrl: z.url().optional() }));
const Logged = z.object({ args: z.array(RemoteObject) });
const Uncaught = z.object({ exceptionDetails: z.object({ exception: RemoteObject.optional() }) });

interface Inspector {
  port: number;
  /** Part of the URL of the page to debug. */
  page?: string | undefined;
}

/** Debugs a Node process or a Chromium page whose inspector is listening on loopback. */
export async function attach(inspector: Inspector, setup: Setup): Promise<Debuggee> {
  const { url, isNode, name } = await findInspector(inspector);
  const main = await openInspector(url, isNode);
  const roots = [setup.root.path, setup.root.typedPath];
  const loadPauses = new LoadPauses(setup.root);
  const loading: Loading = {
    skipped: ["^node:", "/node_modules/", "^chrome-extension:"],
    holdsScripts: false,
    mayBeOwn: (script) =>
      isHeldScript(script, roots) || (script.startsWith("http://") && !script.includes("/node_modules/")),
    isLoadPause: (paused) => loadPauses.isCauseOf(paused),
  };
  const program = new Program({ ...setup, stopOnEntry: false }, loading, setup.root.path);
  const output = new Output();

  const addThread = async (channel: Channel, label: string): Promise<void> => {
    followConsole(channel, output);
    const thread = await program.add(channel, label);
    await Promise.all([channel.tell("Runtime.enable"), loadPauses.add(channel, program.breakpoints)]);
    thread.keepsBreakOnStart = channel === main;
    await channel.tell("Runtime.runIfWaitingForDebugger");
  };
  try {
    if (isNode) {
      // Node does not exit while a debugger is connected.
      main.on("NodeRuntime.waitingForDisconnect", z.unknown(), () => main.close());
      await main.tell("NodeRuntime.notifyWhenWaitingForDisconnect", { enabled: true });
      await watchWorkers(
        main,
        { existing: "attach" },
        (worker, id) => void addThread(worker, `worker ${id}`).catch(() => {}),
      );
    }
    await addThread(main, name);
  } catch (error) {
    main.close();
    throw error;
  }

  return {
    output,
    ended: new Promise((resolve) => main.onClose(() => resolve({}))),
    async setBreakpoints(breakpoints) {
      await program.setBreakpoints(breakpoints);
      await loadPauses.update(breakpoints);
    },
    setExceptions: (mode) => program.setExceptions(mode),
    pause: () => program.pause(),
    pids: async () => [],
    caveats: () => [...program.notes],
    // When a session ends, V8 drops its breakpoints and resumes.
    close: async () => main.close(),
  };
}

async function findInspector({ port, page = "" }: Inspector): Promise<{ url: string; isNode: boolean; name: string }> {
  const answer = await request(new URL(`http://localhost:${port}/json/list`)).catch(() => undefined);
  const listing = parseJson(Listing, answer?.body ?? "");
  if (!answer || !listing) {
    const how = `Start Node with --inspect=${port}, or Chromium with --remote-debugging-port=${port}.`;
    throw new Failure("not_found", `No inspector is listening on loopback port ${port}. ${how}`);
  }

  const all = listing.filter(({ type }) => type === "node" || type === "page");
  const [chosen, ...others] = all.filter(({ url }) => url.includes(page));
  if (!chosen?.webSocketDebuggerUrl || others.length > 0) {
    const pages = all.map(({ url }) => shorten(url.replace(/[?#].*/, ""), 100)).join(", ");
    throw new Failure(
      "invalid_argument",
      `Choose one page by passing part of its URL as page. There are: ${pages || "none"}.`,
    );
  }
  // Only the path is taken from the listing, because the listing could name any host.
  const url = `ws://${answer.host}:${port}${new URL(chosen.webSocketDebuggerUrl).pathname}`;
  return { url, isNode: chosen.type === "node", name: chosen.type };
}

/** An attached program's stdout cannot be read, so its console calls are collected instead. */
function followConsole(channel: Channel, output: Output): void {
  const formatValue = ({ type, value, description }: RemoteObject): string =>
    type === "function" ? "[function]" : (description ?? String(value));
  channel.on("Runtime.consoleAPICalled", Logged, ({ args }) => output.append(`${args.map(formatValue).join(" ")}\n`));
  channel.on("Runtime.exceptionThrown", Uncaught, ({ exceptionDetails: { exception } }) => {
    if (exception) output.append(`Uncaught ${formatValue(exception)}\n`);
  });
}

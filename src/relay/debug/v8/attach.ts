import { once } from "node:events";
import type { Socket } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import WebSocket from "ws";
import * as z from "zod";
import { Failure, getErrorMessage } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";
import { shorten } from "../../../core/text/printable.ts";
import type { Root } from "../../root.ts";
import { Output } from "../../run/output.ts";
import { request } from "../../run/request.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Debuggee, Setup } from "../debuggee.ts";
import { isHeldScript } from "./agent/settings.ts";
import { escapeRegExp } from "./launch.ts";
import { type Loading, Program } from "./program.ts";
import { BreakpointSet, Channel, type Paused, RemoteObject, watchWorkers } from "./protocol.ts";

const HANDSHAKE_MS = 5_000;
/** How every frame that we send to Node begins: final, text, masked, and a 64-bit length whose high half is zero. */
const FRAME_START = Buffer.from([0x81, 0xff, 0, 0, 0, 0]);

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
      await watchWorkers(main, "attach", (worker, id) => void addThread(worker, `worker ${id}`).catch(() => {}));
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
    const pages = all.map(({ url }) => shorten(url.replace(/[?#].*/, ""), 100)).join(", ") || "none";
    throw new Failure("invalid_argument", `Choose one page by passing part of its URL as page. There are: ${pages}.`);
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

/** A channel over the WebSocket of an inspector that was already listening. */
async function openInspector(url: string, isNode: boolean): Promise<Channel> {
  const socket = new WebSocket(url, { perMessageDeflate: false, handshakeTimeout: HANDSHAKE_MS, maxPayload: 0 });
  let send = (text: string): void => socket.send(text, () => {});
  if (isNode) socket.once("upgrade", (response) => (send = promptingSender(response.socket)));

  const channel = new Channel((text) => send(text));
  socket.on("message", (data) => channel.receive(data.toString()));
  socket.on("close", () => channel.close()).on("error", () => {});
  channel.onClose(() => socket.terminate());
  await once(socket, "open").catch((error: unknown) => {
    throw new Failure("unavailable", `The inspector would not take the connection: ${getErrorMessage(error)}`);
  });
  return channel;
}

/**
 * Node holds each small write until the last is acknowledged, and our side delays acknowledgements by 40 ms unless it
 * has data to send. So each chunk that arrives is answered with one byte of our next frame, which is always the same.
 */
function promptingSender(socket: Socket): (text: string) => void {
  let sentAhead = 0;
  const prompt = (): void => {
    if (sentAhead < FRAME_START.length) socket.write(FRAME_START.subarray(sentAhead, ++sentAhead));
  };
  // Listening now would start the flow before `ws` is there to read it.
  setImmediate(() => socket.on("data", prompt));

  return (text) => {
    const payload = Buffer.from(text);
    // The rest of the length, then a mask of zeros.
    const lengthAndMask = Buffer.alloc(8);
    lengthAndMask.writeUInt32BE(payload.length);
    socket.write(Buffer.concat([FRAME_START.subarray(sentAhead), lengthAndMask, payload]));
    sentAhead = 0;
  };
}

type Request = [method: string, params: object];

const BEFORE_SCRIPTS: Request = ["Debugger.setInstrumentationBreakpoint", { instrumentation: "beforeScriptExecution" }];

/**
 * An attached program has no agent to hold its scripts. So while there are breakpoints, V8 is asked to pause as each
 * new script starts, which gives time to place them.
 */
class LoadPauses {
  readonly #root: Root;
  readonly #ids = new Map<Channel, string[]>();

  constructor(root: Root) {
    this.#root = root;
  }

  add(channel: Channel, breakpoints: Breakpoint[]): Promise<void> {
    channel.onClose(() => this.#ids.delete(channel));
    return this.#replace(channel, breakpoints);
  }

  async update(breakpoints: Breakpoint[]): Promise<void> {
    await Promise.all([...this.#ids.keys()].map((channel) => this.#replace(channel, breakpoints)));
  }

  isCauseOf({ reason, hitBreakpoints }: Paused): boolean {
    const ids = [...this.#ids.values()].flat();
    return reason === "instrumentation" || hitBreakpoints.some((id) => ids.includes(id));
  }

  async #replace(channel: Channel, breakpoints: Breakpoint[]): Promise<void> {
    const old = this.#ids.get(channel) ?? [];
    await Promise.all(old.map((breakpointId) => channel.post("Debugger.removeBreakpoint", { breakpointId })));
    const requests = this.#listRequests(breakpoints).map(([method, params]) =>
      channel.ask(method, params, BreakpointSet),
    );
    const set = await Promise.allSettled(requests);
    const ids = set.flatMap((each) => (each.status === "fulfilled" ? [each.value.breakpointId] : []));
    this.#ids.set(channel, ids);
  }

  #listRequests(breakpoints: Breakpoint[]): Request[] {
    if (breakpoints.length === 0) return [];

    const unloaded = breakpoints.filter(({ isLoaded }) => !isLoaded);
    if (unloaded.length === 0) return [BEFORE_SCRIPTS];

    // That does not fire for CommonJS, which gets a breakpoint at its start and, in case it has no map, on
    // the line itself.
    const toUrl = (path: string): string => pathToFileURL(join(this.#root.path, path)).href;
    const starts = { urlRegex: `^${escapeRegExp(toUrl("."))}/(?!.*node_modules)`, lineNumber: 0 };
    const lines = unloaded.flatMap(({ spec }) =>
      spec.file ? [{ url: toUrl(spec.file), lineNumber: spec.line - 1 }] : [],
    );
    return [BEFORE_SCRIPTS, ...[starts, ...lines].map((params): Request => ["Debugger.setBreakpointByUrl", params])];
  }
}

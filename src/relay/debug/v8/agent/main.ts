// Preloaded into every Node process and worker thread of a launched command, so it imports only Node's own modules.

import { Session, waitForDebugger } from "node:inspector";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { type AgentSettings, isHeldScript, isLauncherProcess } from "./settings.ts";
import { reportTests } from "./tests.ts";

const Link = { connecting: 0, open: 1, closed: 2 } as const;

const CONNECT_MS = 30_000;
const FLUSH_MS = 2_000;

/** More than the relay keeps of a string. */
const STRING_CHARS = 8_000;

interface BridgeData {
  settings: AgentSettings;
  /** One of `Link`, which the main thread waits on. */
  link: Int32Array;
  script: string;
}

/** `file` is this module's own, for the bridge's thread to load. */
export function start(settings: AgentSettings, file: string): void {
  try {
    if (isMainThread && (isLauncherProcess() || !startBridge(settings, file))) return;
    holdScriptsForRelay(settings);
    reportTests();
  } catch {
    // This Node has no inspector or may not start a thread. The program runs without us.
  }
}

function startBridge(settings: AgentSettings, file: string): boolean {
  const link = new Int32Array(new SharedArrayBuffer(4));
  const data: BridgeData = { settings, link, script: process.argv[1] ?? "" };
  const code = `require(${JSON.stringify(file)}).runBridge(require("node:worker_threads").workerData)`;
  const bridge = new Worker(code, { eval: true, workerData: data, env: {}, execArgv: [], stdout: true, stderr: true });
  bridge.on("error", () => {}).unref();
  // The inspector's messages interrupt this wait, so the relay can set things up during it.
  Atomics.wait(link, 0, Link.connecting, CONNECT_MS);

  runAfterExitListeners(() => {
    bridge.postMessage("leave");
    Atomics.wait(link, 0, Link.open, FLUSH_MS);
    // The session ends by an interrupt of this thread, which may not have been served yet.
    Atomics.wait(link, 0, Link.closed, 1);
  });
  return Atomics.load(link, 0) === Link.open;
}

/**
 * Node writes to stderr if a debugger is still there at exit. A listener of ours would run before the program's
 * own. One that calls `process.exit`, as tape's does, never returns.
 */
function runAfterExitListeners(leave: () => void): void {
  process.emit = new Proxy(process.emit, {
    apply(emit, self, args): unknown {
      const result: unknown = Reflect.apply(emit, self, args);
      if (args[0] === "exit") leave();
      return result;
    },
  });
  const exit: unknown = Reflect.get(process, "reallyExit");
  if (typeof exit !== "function") return;
  Reflect.set(process, "reallyExit", (...args: unknown[]): unknown => {
    leave();
    return Reflect.apply(exit, process, args);
  });
}

/**
 * Holds each of the project's scripts between compiling and running, until the relay has read its source map and
 * placed breakpoints. Only a session on this same thread hears of a script in time, for every kind of loader.
 */
function holdScriptsForRelay({ roots }: AgentSettings): void {
  const gate = new Session();
  gate.connect();
  gate.post("Debugger.enable");
  gate.post("Debugger.setSkipAllPauses", { skip: true });
  // V8 skips code only if every session says so, and the choice is the relay's.
  gate.post("Debugger.setBlackboxPatterns", { patterns: ["."] });
  gate.on("Debugger.scriptParsed", ({ params }) => {
    if (isHeldScript(params.url, roots)) waitForDebugger();
  });
}

/**
 * Carries the inspector protocol between the main thread and the relay, a line of JSON at a time. Node's own
 * inspector would open a port to every local user, print to stderr, and take 44 ms a step (Nagle's algorithm).
 */
export function runBridge({ settings, link, script }: BridgeData): void {
  const setLink = (state: number): void => {
    Atomics.store(link, 0, state);
    Atomics.notify(link, 0);
  };
  const socket = connect(settings.socket);
  const send = (message: object): boolean => socket.write(`${JSON.stringify(message, truncateLongStrings)}\n`);
  const session = new Session();
  session.connectToMainThread();

  let isLeaving = false;
  // Not `once`: the listener keeps this thread alive, and Node aborts if it ends while the session is being closed.
  parentPort?.on("message", () => {
    if (isLeaving) return;
    isLeaving = true;
    // A round trip, so that every event before it has been passed on.
    session.post("Runtime.getIsolateId", () => {
      session.disconnect();
      socket.end(() => setLink(Link.closed));
    });
  });
  socket.on("error", () => {});
  // With the relay gone, the next script would wait for it forever.
  socket.on("close", () => isLeaving || process.kill(process.pid, "SIGKILL"));

  send({ method: "Dejabug.process", params: { pid: process.pid, script } });
  // Other scripts and their frames are never read, and are most of the traffic. An inline map can be megabytes.
  const own = new Set<string>();
  session.on("Debugger.scriptParsed", ({ params }) => {
    if (isHeldScript(params.url, settings.roots)) own.add(params.scriptId);
  });
  session.on("Debugger.paused", ({ params }) => {
    params.callFrames = params.callFrames.filter(({ location }, depth) => depth === 0 || own.has(location.scriptId));
  });
  session.on("inspectorNotification", (event: { method: string; params: { scriptId?: string } }) => {
    if (event.method !== "Debugger.scriptParsed" || own.has(event.params.scriptId ?? "")) send(event);
  });

  createInterface({ input: socket })
    .on("error", () => {})
    .on("line", (line) => {
      if (isLeaving) return;
      const { id, method, params }: { id: number; method: string; params: object } = JSON.parse(line);
      session.post(method, params, (error, result) => {
        send(error ? { id, error: { message: error.message } } : { id, result });
        // The first release lets the process start. Later ones release scripts that wait for their breakpoints.
        const isRelease = method === "Runtime.runIfWaitingForDebugger";
        if (isRelease && Atomics.load(link, 0) === Link.connecting) setLink(Link.open);
      });
    });
}

function truncateLongStrings(_key: string, field: { type?: unknown; value?: unknown } | null): unknown {
  if (field?.type !== "string" || typeof field.value !== "string" || field.value.length <= STRING_CHARS) return field;
  return { type: "string", value: field.value.slice(0, STRING_CHARS), length: field.value.length };
}

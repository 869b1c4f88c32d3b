// Preloaded into every Node process and worker thread of a launched command, so it imports only Node's own modules.

import { Session, waitForDebugger } from "node:inspector";
import { isMainThread, Worker } from "node:worker_threads";
import { type BridgeData, Link } from "./bridge.ts";
import { type AgentSettings, isHeldScript, isLauncherProcess } from "./settings.ts";
import { reportTests } from "./tests.ts";

export { runBridge } from "./bridge.ts";

const CONNECT_MS = 30_000;
const FLUSH_MS = 2_000;

/** `file` is this module's own, for the bridge's thread to load. */
export function start(settings: AgentSettings, file: string): void {
  try {
    if (isMainThread && (isLauncherProcess() || !connect(settings, file))) return;
    holdScriptsForRelay(settings);
    reportTests();
  } catch {
    // This Node has no inspector or may not start a thread. The program runs without us.
  }
}

function connect(settings: AgentSettings, file: string): boolean {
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

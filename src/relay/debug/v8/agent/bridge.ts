import { Session } from "node:inspector";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { parentPort } from "node:worker_threads";
import { type AgentSettings, isHeldScript } from "./settings.ts";

export const Link = { connecting: 0, open: 1, closed: 2 } as const;

/** More than the relay keeps of a string. */
const STRING_CHARS = 8_000;

export interface BridgeData {
  settings: AgentSettings;
  /** One of `Link`, which the main thread waits on. */
  link: Int32Array;
  script: string;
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

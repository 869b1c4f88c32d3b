import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as z from "zod";
import type { Command } from "../../run/command.ts";
import { Output } from "../../run/output.ts";
import { ProcessTree } from "../../run/process-tree.ts";
import { createScratchFolder } from "../../run/scratch-folder.ts";
import type { Debuggee, Setup } from "../debuggee.ts";
import { type AgentSettings, isHeldScript } from "./agent/settings.ts";
import { preloadInNode } from "./preload.ts";
import { type Loading, Program } from "./program.ts";
import { Channel, watchWorkers } from "./protocol.ts";

/** The build puts it beside the chunk that holds this module. */
const AGENT = fileURLToPath(new URL("node-agent.cjs", import.meta.url));

const Process = z.object({ pid: z.number(), script: z.string() });

/** Runs any command, and debugs each Node process that it starts. */
export async function launchNode(command: Command, setup: Setup): Promise<Debuggee> {
  const roots = [...new Set([setup.root.path, setup.root.typedPath])];
  // V8 does not pause for a caught exception in a skipped script. A probe needs those, and never steps.
  const skipped = setup.stopOnEntry ? listSkipPatterns(roots) : [];
  const loading: Loading = {
    skipped,
    holdsScripts: true,
    mayBeOwn: (url) => isHeldScript(url, roots),
    isLoadPause: () => false,
  };
  const program = new Program(setup, loading, command.cwd);

  const { path: folder, remove } = await createScratchFolder();
  const address = process.platform === "win32" ? String.raw`\\.\pipe\dejabug-${randomUUID()}` : join(folder, "socket");
  const settings: AgentSettings = { roots, socket: address };
  const agent = JSON.stringify(AGENT);
  const env = await preloadInNode(folder, command, `require(${agent}).start(${JSON.stringify(settings)}, ${agent});\n`);
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    serve(socket, program);
  });
  const cleanUp = (): Promise<void> => {
    server.close();
    for (const socket of sockets) socket.destroy();
    return remove();
  };

  const output = new Output();
  let tree: ProcessTree;
  try {
    await once(server.listen(address), "listening");
    tree = await ProcessTree.startWithOutput({ ...command, env: { ...command.env, ...env } }, output);
  } catch (error) {
    await cleanUp();
    throw error;
  }

  return {
    output,
    ended: tree.ended,
    setBreakpoints: (breakpoints) => program.setBreakpoints(breakpoints),
    setExceptions: (mode) => program.setExceptions(mode),
    pause: () => program.pause(),
    pids: () => tree.pids(),
    caveats: () => [...program.notes],
    close: () => tree.kill().then(cleanUp),
  };
}

function serve(socket: Socket, program: Program): void {
  const main = new Channel((text) => socket.write(`${text}\n`));
  socket.on("close", () => main.close());
  createInterface({ input: socket })
    .on("error", () => {})
    .on("line", (line) => main.receive(line));

  const addThread = (channel: Channel, name: string, alongside?: Promise<void>): void => {
    // A thread that ends while it is being set up needs nothing more.
    const started = program.add(channel, name).catch(() => {});
    void Promise.all([started, alongside]).then(() => channel.post("Runtime.runIfWaitingForDebugger"));
  };
  main.on("Dejabug.process", Process, ({ pid, script }) => {
    const name = `${basename(script) || "node"} (pid ${pid})`;
    // The only worker so far is the bridge.
    const watching = watchWorkers(main, "ignore", (worker, id) => addThread(worker, `worker ${id} of ${name}`));
    addThread(main, name, watching);
  });
}

function listSkipPatterns(roots: string[]): string[] {
  const prefixes = roots.flatMap((root) => [root, pathToFileURL(root).href, `file://${root}`]).map(escapeRegExp);
  return [`^(?!webpack|(?:${prefixes.join("|")})/)`, `^(?:${prefixes.join("|")}).*/node_modules/`];
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

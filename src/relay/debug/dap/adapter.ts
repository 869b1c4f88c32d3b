import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer, type ListenOptions, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { withDeadline } from "../../../core/deadline.ts";
import type { Value, Variable } from "../../../core/debug/value.ts";
import { Failure } from "../../../core/failure.ts";
import type { Command } from "../../run/command.ts";
import { Output } from "../../run/output.ts";
import { type Ending, ProcessTree } from "../../run/process-tree.ts";
import type { ScratchFolder } from "../../run/scratch-folder.ts";
import type { ExceptionMode, Setup, Thrown } from "../debuggee.ts";
import type { Connection, Stop } from "./protocol.ts";
import type { StackFrame } from "./session/stack.ts";

/** For an adapter to come up and load the program. */
export const START_MS = 60_000;
const BUILD_MS = 10 * 60_000;
const ERROR_CHARS = 3_000;

/** A debugger that speaks the Debug Adapter Protocol, and the commands that it can debug. */
export interface Adapter {
  language: "python" | "go" | "native";
  accepts(command: Command): Promise<boolean>;
  /** Starts the program, and gives each of its processes to `debug`. */
  start(
    command: Command,
    launch: AdapterLaunch,
    debug: (dialect: Dialect) => Promise<void>,
  ): Promise<{ ended: Promise<Ending> }>;
}

/** One process under an adapter, with the operations that each adapter does in its own way. */
export interface Dialect {
  connection: Connection;
  /** A prefix for its threads' names, when a program has several processes. */
  process?: string;
  /** Sends what starts the program, and calls `configure` when breakpoints can be set. */
  begin(configure: () => Promise<void>): Promise<void>;
  /** Absent if it always stops at what nothing handles, and at nothing else. */
  watchExceptions?(mode: ExceptionMode): Promise<void>;
  /** Undefined when the stop is no exception, or one that is only control flow. */
  findThrown(stop: Stop, stack: StackFrame[]): Promise<Thrown | undefined>;
  /** Why a breakpoint in this file was not verified. */
  explainUnbound(file: string, message: string): Promise<UnboundReason>;
  /** It verifies a breakpoint in any file, and sends `loadedSource` for those that the program comes to use. */
  announcesSources?: boolean;
  /** It calls a stop a step even when the step has come to a breakpoint. */
  stepsOntoBreakpoints?: boolean;
  /** Builds one condition that tests all of these without stopping. It sends `dejabug/passed` if none is true. */
  buildCondition?(key: string, conditions: string[]): string;
  /** Other threads that reached a breakpoint together with `reported`, and got no `stopped` event. */
  listOtherStoppedThreads?(reported: StackFrame): Promise<number[]>;
  values: FrameReader;
}

export type UnboundReason = "no code on the line" | "not loaded" | { obstacle: string };

export interface FrameReader {
  locals(call: StackFrame, mentioned: ReadonlySet<string>): Promise<Variable[]>;
  lookUp(call: StackFrame, path: string[]): Promise<Value>;
  evaluate(call: StackFrame, expression: string): Promise<Value>;
  /** Whether a condition is true by the rules of the program's language. */
  testCondition(call: StackFrame, condition: string): Promise<boolean>;
}

/** The folder, processes and sockets of one run under an adapter, so that `close` can release them all. */
export class AdapterLaunch {
  readonly setup: Setup;
  /** Temporary, and open to this user alone. */
  readonly folder: string;
  readonly output = new Output();
  readonly caveats = new Set<string>();
  readonly #scratch: ScratchFolder;
  readonly #trees: ProcessTree[] = [];
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  #closed: Promise<void> | undefined;

  constructor(setup: Setup, scratch: ScratchFolder) {
    this.setup = setup;
    this.folder = scratch.path;
    this.#scratch = scratch;
    setup.signal?.addEventListener("abort", () => this.close().catch(() => {}));
  }

  get isClosed(): boolean {
    return this.#closed !== undefined;
  }

  async write(name: string, text: string): Promise<string> {
    const path = join(this.folder, name);
    await writeFile(path, text);
    return path;
  }

  async start(command: Command): Promise<ProcessTree> {
    const tree = await ProcessTree.start(command);
    this.#trees.push(tree);
    if (!this.isClosed && !this.setup.signal?.aborted) return tree;
    await tree.kill();
    throw new Failure("unavailable", "It was stopped before it had started.");
  }

  /** Starts a command with empty input, whose output is the program's. */
  async startWithOutput(command: Command): Promise<ProcessTree> {
    const tree = await this.start(command);
    tree.child.stdin.end();
    this.output.follow(tree.child.stdout);
    this.output.follow(tree.child.stderr);
    return tree;
  }

  /** Runs a step that comes before the program, such as a build, and returns what it printed to stdout. */
  async runBuildStep(command: Command): Promise<string> {
    const what = command.argv.slice(0, 2).join(" ");
    const tree = await this.start(command);
    const errors = new Output();
    const printed: Buffer[] = [];
    tree.child.stdin.end();
    tree.child.stdout.on("data", (chunk: Buffer) => printed.push(chunk));
    errors.follow(tree.child.stderr);
    try {
      const { code } = await withDeadline(tree.ended, BUILD_MS, `${what} did not finish. Build the program first.`);
      if (code === 0) return Buffer.concat(printed).toString();
      throw new Failure("invalid_argument", `${what} failed, so nothing was run:\n${errors.tail(ERROR_CHARS)}`);
    } finally {
      await tree.kill();
    }
  }

  async listen(where: ListenOptions): Promise<Server> {
    const server = createServer({ noDelay: true }, (socket) => {
      this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
    });
    this.#servers.push(server);
    await once(server.listen(where), "listening");
    return server;
  }

  /** Waits for an adapter to connect, and fails if it exits first. */
  waitForAdapter<T>(name: string, tree: ProcessTree, made: Promise<T>): Promise<T> {
    const ended = tree.ended.then(() => {
      throw new Failure("unsupported", `${name} ended as it started:\n${this.output.tail(ERROR_CHARS)}`);
    });
    return withDeadline(Promise.race([made, ended]), START_MS, `${name} did not start in time.`);
  }

  async pids(): Promise<number[]> {
    return (await Promise.all(this.#trees.map((tree) => tree.pids()))).flat();
  }

  close(): Promise<void> {
    this.#closed ??= this.#release();
    return this.#closed;
  }

  async #release(): Promise<void> {
    for (const server of this.#servers) server.close();
    // Killed first, since a debugger that loses its client lets the program run on.
    await Promise.all(this.#trees.map((tree) => tree.kill()));
    for (const socket of this.#sockets) socket.destroy();
    await this.#scratch.remove();
  }
}

export function readPort(server: Server): number {
  const address = server.address();
  if (typeof address !== "object" || address === null) throw new Error("The server is not on a TCP port.");
  return address.port;
}

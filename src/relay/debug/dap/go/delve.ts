import type { Socket } from "node:net";
import { constants, homedir } from "node:os";
import { join } from "node:path";
import { Failure } from "../../../../core/failure.ts";
import { buildEnvironment, type Command, findOnPath, isExecutable } from "../../../run/command.ts";
import type { Ending } from "../../../run/process-tree.ts";
import type { Thrown } from "../../debuggee.ts";
import type { Adapter, UnboundReason } from "../adapter.ts";
import { detectBinaryKind, lacksDebugInfo } from "../binary.ts";
import { type AdapterLaunch, readPort } from "../launch.ts";
import { Connection } from "../protocol/connection.ts";
import { Anything, Exited, OutputEvent, StackTrace, type Stop, Threads } from "../protocol/messages.ts";
import { launchThenConfigure } from "../session/handshake.ts";
import type { StackFrame } from "../session/stack.ts";
import { createProtocolReader, unescapeString } from "../values/listed.ts";
import { buildGoProgram, isGoCommand } from "./build.ts";
import { createGoNotation } from "./notation.ts";

const INSTALL = "Install it with: go install github.com/go-delve/delve/cmd/dlv@latest";

/** How delve marks a goroutine that was running, and so could have come to a breakpoint. */
const ON_A_THREAD = /\(Thread \d+\)$/;

export const delve: Adapter = {
  language: "go",
  accepts: async (command) => isGoCommand(command) || (await detectBinaryKind(command)) === "go",
  async start(command, launch, debug) {
    const dlv = findDelve(command);
    const program = await buildGoProgram(command, launch);
    if (await lacksDebugInfo(program.program)) {
      throw new Failure("unsupported", "The program has no debug information. Build it without -ldflags -s and -w.");
    }
    const connection = await connect(dlv, command, launch);
    const ended = waitForExit(connection);
    // The launch can fail before anyone waits for this.
    ended.catch(() => {});
    await debug({
      connection,
      begin: (configure) =>
        launchThenConfigure(connection, { mode: "exec", ...program, hideSystemGoroutines: true }, async () => {
          await configure();
          if (!launch.setup.stopOnEntry) return;
          await connection.tell("setFunctionBreakpoints", { breakpoints: [{ name: "main.main" }] });
        }),
      // It stops at every panic that nothing recovers, and at no other.
      watchExceptions: async () => {},
      findThrown: async (stop) => describePanic(stop),
      explainUnbound: async (_file, message) => explainUnbound(message),
      stepsOntoBreakpoints: true,
      listOtherStoppedThreads: createGoroutineFinder(connection),
      values: createProtocolReader(connection, createGoNotation(connection)),
    });
    return { ended };
  },
};

export function findDelve(command: Command): string {
  const { GOBIN, GOPATH = join(homedir(), "go") } = buildEnvironment(command);
  const dlv = [...findOnPath("dlv", command), join(GOBIN || join(GOPATH, "bin"), "dlv")].find(isExecutable);
  if (!dlv) throw new Failure("unsupported", `Debugging Go needs delve. ${INSTALL}`);
  return dlv;
}

/** delve connects to us, so it never listens on a port that others could use. The program inherits its output. */
async function connect(dlv: string, command: Command, launch: AdapterLaunch): Promise<Connection> {
  const path = process.platform === "win32" ? undefined : join(launch.folder, "dlv.sock");
  const server = await launch.listen(path ? { path } : { host: "127.0.0.1", port: 0 });
  const dialled = new Promise<Socket>((resolve) => server.once("connection", resolve));
  const address = path ? `unix:${path}` : `127.0.0.1:${readPort(server)}`;
  const tree = await launch.startWithOutput({
    argv: [dlv, "dap", "--check-go-version=false", `--client-addr=${address}`],
    cwd: command.cwd,
    env: { ...command.env, DEBUGINFOD_URLS: "" },
  });
  const socket = await launch.waitForAdapter("delve", tree, dialled).catch((error: unknown) => {
    throw error instanceof Failure ? new Failure(error.code, `${error.message}\nIt may be too old. ${INSTALL}`) : error;
  });
  server.close();
  return new Connection("delve", socket, socket);
}

async function waitForExit(connection: Connection): Promise<Ending> {
  let status: number | undefined;
  connection.on("exited", Exited, ({ exitCode }) => {
    status = exitCode;
  });
  connection.on("output", OutputEvent, ({ output }) => {
    const said = /has exited with status (-?\d+)/.exec(output)?.[1];
    if (said) status ??= Number(said);
  });
  await Promise.race([connection.next("terminated", Anything), connection.closed]);
  // Older versions report the exit status only on `disconnect`.
  await connection.tell("disconnect");
  if (status === undefined || status >= 0) return { code: status };
  const number = -status;
  return { signal: Object.entries(constants.signals).find(([, each]) => each === number)?.[0] };
}

function describePanic({ reason, description = "panic", text = "" }: Stop): Thrown | undefined {
  if (reason !== "exception") return undefined;
  const quoted = /^"(.*)"$/s.exec(text)?.[1];
  return { type: description, message: quoted === undefined ? text : unescapeString(quoted), isUncaught: true };
}

function explainUnbound(message: string): UnboundReason {
  if (/could not find file/.test(message)) return "not loaded";
  return /could not find|exists/.test(message) ? "no code on the line" : { obstacle: `delve refused it: ${message}` };
}

/** delve reports one goroutine at each stop. Others are found by being at an address where it has stopped before. */
function createGoroutineFinder(connection: Connection): (reported: StackFrame) => Promise<number[]> {
  const addresses = new Set<string>();
  return async ({ threadId: reported, address }) => {
    if (address) addresses.add(address);
    const { threads } = await connection.ask("threads", {}, Threads);
    const found: number[] = [];
    for (const { id } of threads.filter(({ id, name }) => id !== reported && ON_A_THREAD.test(name))) {
      const trace = await connection.ask("stackTrace", { threadId: id, levels: 1 }, StackTrace).catch(() => undefined);
      if (addresses.has(trace?.stackFrames[0]?.instructionPointerReference ?? "")) found.push(id);
    }
    return found;
  };
}

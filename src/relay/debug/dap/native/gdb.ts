import { symlink } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { type Command, environmentOf } from "../../../run/command.ts";
import type { Ending } from "../../../run/process-tree.ts";
import { printedBy } from "../../../run/processes.ts";
import type { Adapter } from "../adapter.ts";
import { isRust } from "../binary.ts";
import { type Launch, START_MS } from "../launch.ts";
import { onPath } from "../programs.ts";
import { Connection } from "../protocol/connection.ts";
import { Anything, Exited } from "../protocol/messages.ts";
import { initialize } from "../session/handshake.ts";
import { scriptedValues } from "../values/scripted.ts";
import { crashAt, PANIC_FUNCTIONS } from "./crash.ts";
import { GDB_HELPER } from "./gdb-helper.ts";
import { debugInfoObstacle, isNative, nativeProgram, rustScripts } from "./program.ts";

const Signals = z.object({ stop: z.string().nullable(), exit: z.string().nullable() });
const Found = z.object({ isFound: z.boolean() });
const speaksDap = new Map<string, Promise<boolean>>();

export const gdb: Adapter = {
  language: "native",
  accepts: async (command) => (await isNative(command)) && (await findGdb(command)) !== undefined,
  async start(command, launch, debug) {
    const program = await nativeProgram(command, launch);
    const obstacle = await debugInfoObstacle(program, launch);
    const hasRust = await isRust(program.argv[0]);
    const printers = hasRust ? await rustScripts(command, launch) : undefined;
    const connection = await connect((await findGdb(command)) ?? "gdb", program, launch);
    const exited = connection.next("exited", Exited);

    await debug({
      connection,
      // Before version 16 it runs the program as soon as it is launched, so everything else comes first.
      async begin(configure) {
        await initialize(connection);
        if (printers) await connection.tell("dejabug/rust", { folder: printers }).catch(() => {});
        const panics = hasRust ? PANIC_FUNCTIONS.map((name) => ({ name })) : [];
        await connection.tell("setFunctionBreakpoints", { breakpoints: panics }, START_MS);
        await configure();
        const launched = connection.tell("launch", { stopAtBeginningOfMainSubprogram: launch.setup.stopOnEntry });
        await Promise.all([launched, connection.tell("configurationDone")]);
      },
      watchExceptions: async () => {},
      async thrownAt({ reason }, stack) {
        const signal = reason === "signal" ? (await connection.ask("dejabug/signal", {}, Signals)).stop : null;
        return crashAt(signal ?? undefined, stack, launch.output);
      },
      async whyUnbound(file) {
        if (obstacle) return obstacle;
        const { isFound } = await connection.ask("dejabug/hasSource", { file }, Found);
        return isFound ? "no code on the line" : "not loaded";
      },
      values: scriptedValues(({ threadId: thread, level }, question) =>
        connection.ask("dejabug/ask", { thread, level, question }, Anything),
      ),
    });
    return { ended: endingOf(connection, exited) };
  },
};

/** The first along PATH that has the adapter, which came with version 14 and needs Python. */
async function findGdb(command: Command): Promise<string | undefined> {
  if (process.platform !== "linux") return undefined;
  for (const file of onPath("gdb", command)) {
    const check = ["-nx", "-batch", "-ex", "python import gdb.dap; print('speaks DAP')"];
    const speaks = speaksDap.get(file) ?? printedBy(file, check).then((printed) => printed.includes("speaks DAP"));
    speaksDap.set(file, speaks);
    if (await speaks) return file;
    // It may be upgraded while the relay runs.
    speaksDap.delete(file);
  }
  return undefined;
}

/**
 * gdb pastes the program's name, folder and arguments into commands and into a shell line, and mixes its own
 * output with the program's. So it sees only names of ours, and a wrapper starts the program on descriptor 3.
 */
async function connect(file: string, program: Command, launch: Launch): Promise<Connection> {
  const { folder } = launch;
  const { SHELL } = environmentOf(program);
  const script = [
    SHELL === undefined ? "unset SHELL" : `SHELL=${quoted(SHELL)}`,
    "unset LINES COLUMNS",
    `cd ${quoted(program.cwd)} && exec ${program.argv.map(quoted).join(" ")} >&3 2>&3 3>&-`,
  ];
  await launch.write("run.sh", script.join("\n"));
  await launch.write("helper.py", GDB_HELPER);
  await symlink(program.argv[0], join(folder, "program"));
  const options = ["-nx", "-q", "-i=dap", "-ix", "helper.py", "-iex", "set exec-wrapper /bin/sh run.sh", "program"];
  const { child } = await launch.start({
    argv: ["/bin/sh", "-c", 'exec "$@" 3>&2 2>gdb.log', "sh", file, ...options],
    cwd: folder,
    env: { ...program.env, SHELL: "/bin/sh" },
  });
  launch.output.follow(child.stderr);
  return new Connection("gdb", child.stdout, child.stdin);
}

/** Its `exited` event says 0 of a program that a signal killed. */
async function endingOf(connection: Connection, exited: Promise<{ exitCode: number }>): Promise<Ending> {
  const event = await Promise.race([exited, connection.closed]);
  const { exit } = await connection.ask("dejabug/signal", {}, Signals);
  return exit ? { signal: exit } : { code: event?.exitCode };
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

import { stat, symlink } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { singleQuote } from "../../../../core/text/shell.ts";
import { buildEnvironment, type Command, findOnPath } from "../../../run/command.ts";
import type { Ending } from "../../../run/process-tree.ts";
import { readToolOutput } from "../../../run/processes.ts";
import { type Adapter, type AdapterLaunch, START_MS } from "../adapter.ts";
import { isRust } from "../binary.ts";
import { GDB_HELPER, writeHelper } from "../helper.ts";
import { Anything, Connection, Exited, initialize } from "../protocol.ts";
import { createScriptedReader } from "../values/readers.ts";
import { describeCrash, FATAL_SIGNALS, PANIC_FUNCTIONS } from "./crash.ts";
import { buildNativeProgram, checkDebugInfo, findRustScripts, isNative } from "./program.ts";

/** What gdb knows the program as. */
const PROGRAM_LINK = "program";

const CHECK = ["-nx", "-batch", "-ex", "python import gdb.dap; print(gdb.VERSION)"];
/** By file and change time, since a gdb may be upgraded while the relay runs. NaN if it has no adapter. */
const versions = new Map<string, number>();

const Signals = z.object({ stop: z.string().nullable(), exit: z.string().nullable() });
const SourceFound = z.object({ isFound: z.boolean() });

export const gdb: Adapter = {
  language: "native",
  accepts: async (command) => (await isNative(command)) && (await findGdb(command)) !== undefined,
  async start(command, launch, debug) {
    const program = await buildNativeProgram(command, launch);
    const obstacle = await checkDebugInfo(program.argv[0], launch);
    const hasRust = await isRust(program.argv[0]);
    const printers = hasRust ? await findRustScripts(command, launch) : undefined;
    const found = await findGdb(command);
    const connection = await startGdb(found?.file ?? "gdb", program, launch);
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
        // Version 14 runs only a program that is named here, at the price of loading it again.
        const named = found?.version === 14 ? { program: PROGRAM_LINK } : {};
        const stopAtBeginningOfMainSubprogram = launch.setup.stopOnEntry;
        const launched = connection.tell("launch", { ...named, stopAtBeginningOfMainSubprogram });
        await Promise.all([launched, connection.tell("configurationDone")]);
      },
      async findThrown({ reason }, stack) {
        const signal = reason === "breakpoint" ? null : (await connection.ask("dejabug/signal", {}, Signals)).stop;
        return describeCrash(signal ?? undefined, stack, launch.output);
      },
      async explainUnbound(file) {
        if (obstacle) return obstacle;
        const { isFound } = await connection.ask("dejabug/hasSource", { file }, SourceFound);
        return isFound ? "no code on the line" : "not loaded";
      },
      values: createScriptedReader(({ threadId: thread, level }, question) =>
        connection.ask("dejabug/ask", { thread, level, question }, Anything),
      ),
    });
    return { ended: waitForExit(connection, exited) };
  },
};

/** Its `exited` event says 0 of a program that a signal killed. */
async function waitForExit(connection: Connection, exited: Promise<{ exitCode: number }>): Promise<Ending> {
  const event = await Promise.race([exited, connection.closed]);
  const { exit } = await connection.ask("dejabug/signal", {}, Signals);
  return exit ? { signal: exit } : { code: event?.exitCode };
}

/** The first along PATH that has the adapter, which came with version 14 and needs Python. */
export async function findGdb(command: Command): Promise<{ file: string; version: number } | undefined> {
  if (process.platform !== "linux") return undefined;
  const checked = new Map<string, number>();
  for (const file of findOnPath("gdb", command)) {
    const key = `${file} ${(await stat(file)).ctimeMs}`;
    const version = versions.get(key) ?? Number(/\d+/.exec(await readToolOutput(file, CHECK))?.[0]);
    // A timeout on a busy machine looks like a failed check, so failures are cached only once another gdb has passed.
    checked.set(key, version);
    if (Number.isNaN(version)) continue;
    for (const entry of checked) versions.set(...entry);
    return { file, version };
  }
  return undefined;
}

/**
 * gdb pastes the program's name, folder and arguments into commands and into a shell line, and mixes its own
 * output with the program's. So it sees only names of ours, and a wrapper starts the program on descriptor 3.
 */
async function startGdb(file: string, program: Command, launch: AdapterLaunch): Promise<Connection> {
  const { folder } = launch;
  const { SHELL } = buildEnvironment(program);
  const script = [
    SHELL === undefined ? "unset SHELL" : `SHELL=${singleQuote(SHELL)}`,
    "unset LINES COLUMNS",
    `cd ${singleQuote(program.cwd)} && exec ${program.argv.map(singleQuote).join(" ")} >&3 2>&3 3>&-`,
  ];
  await launch.write("run.sh", script.join("\n"));
  await launch.write("helper.py", await writeHelper(launch, GDB_HELPER, Object.keys(FATAL_SIGNALS)));
  await symlink(program.argv[0], join(folder, PROGRAM_LINK));
  const options = ["-nx", "-q", "-i=dap", "-ix", "helper.py", "-iex", "set exec-wrapper /bin/sh run.sh", PROGRAM_LINK];
  const { child } = await launch.start({
    argv: ["/bin/sh", "-c", 'exec "$@" 3>&2 2>gdb.log', "sh", file, ...options],
    cwd: folder,
    env: { ...program.env, SHELL: "/bin/sh" },
  });
  launch.output.follow(child.stderr);
  return new Connection("gdb", child.stdout, child.stdin);
}

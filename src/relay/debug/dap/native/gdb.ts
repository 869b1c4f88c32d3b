import * as z from "zod";
import type { Ending } from "../../../run/process-tree.ts";
import type { Adapter } from "../adapter.ts";
import { isRust } from "../binary.ts";
import { START_MS } from "../launch.ts";
import type { Connection } from "../protocol/connection.ts";
import { Anything, Exited } from "../protocol/messages.ts";
import { initialize } from "../session/handshake.ts";
import { createScriptedReader } from "../values/scripted.ts";
import { describeCrash, PANIC_FUNCTIONS } from "./crash.ts";
import { buildNativeProgram, checkDebugInfo, findRustScripts, isNative } from "./program.ts";
import { findGdb, PROGRAM_LINK, startGdb } from "./start-gdb.ts";

const Signals = z.object({ stop: z.string().nullable(), exit: z.string().nullable() });
const SourceFound = z.object({ isFound: z.boolean() });

export const gdb: Adapter = {
  language: "native",
  accepts: async (command) => (await isNative(command)) && (await findGdb(command)) !== undefined,
  async start(command, launch, debug) {
    const program = await buildNativeProgram(command, launch);
    const obstacle = await checkDebugInfo(program, launch);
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
        const launched = connection.tell("launch", {
          ...named,
          stopAtBeginningOfMainSubprogram: launch.setup.stopOnEntry,
        });
        await Promise.all([launched, connection.tell("configurationDone")]);
      },
      watchExceptions: async () => {},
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

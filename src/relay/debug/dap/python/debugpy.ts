import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { delimiter } from "node:path";
import * as z from "zod";
import { Failure, getErrorMessage } from "../../../../core/failure.ts";
import { buildEnvironment } from "../../../run/command.ts";
import type { Adapter } from "../adapter.ts";
import { DEBUGPY_HELPER, writeHelper } from "../helper.ts";
import { readPort } from "../launch.ts";
import { Connection } from "../protocol/connection.ts";
import { activateVirtualenv } from "../virtualenv.ts";
import { createDebugpyDialect, installHelper } from "./dialect.ts";
import { createMissingDebugpyFailure, findDebugpy } from "./find-debugpy.ts";
import { isPython, parseInvocation, runsTests } from "./invocation.ts";

const HOST = "127.0.0.1";
const Authorized = z.object({ clientAccessToken: z.string().nullish() });
const SystemInfo = z.object({ process: z.object({ pid: z.number() }) });

/**
 * The part of debugpy that runs inside the program speaks the protocol itself, so each process connects to us directly.
 * That avoids debugpy's adapter and launcher, and the port on which they would accept any local client.
 */
export const debugpy: Adapter = {
  language: "python",
  accepts: isPython,
  async start(typed, launch, debug) {
    const command = await activateVirtualenv(launch.setup.root, typed);
    const invocation = await parseInvocation(command, launch);
    const { interpreter, options, target } = invocation;
    const { folder, borrowedPath } = await findDebugpy(interpreter, command, launch);
    const installer = await writeHelper(launch, DEBUGPY_HELPER);
    const server = await launch.listen({ host: HOST, port: 0 });
    const token = randomUUID();
    let isFirst = true;

    async function acceptProcess(connection: Connection): Promise<void> {
      const { clientAccessToken } = await connection.ask("pydevdAuthorize", {}, Authorized);
      if (clientAccessToken !== token) throw new Failure("unauthorized", "It is not a process of this program.");
      const stopOnEntry = isFirst && launch.setup.stopOnEntry;
      isFirst = false;
      await installHelper(connection, installer);
      const { pid } = (await connection.ask("pydevdSystemInfo", {}, SystemInfo)).process;
      await debug(createDebugpyDialect(connection, { pid, stopOnEntry, runsTests: runsTests(invocation) }));
    }

    const begun = new Promise<void>((resolve) => {
      server.on("connection", (socket: Socket) => {
        const connection = new Connection("debugpy", socket, socket);
        acceptProcess(connection).then(resolve, (error: unknown) => {
          if (connection.isOpen)
            launch.caveats.add(`A Python process could not be debugged: ${getErrorMessage(error)}`);
          socket.destroy();
        });
      });
    });

    const path = [buildEnvironment(command).PYTHONPATH, borrowedPath].filter(Boolean).join(delimiter);
    const connect = ["--connect", `${HOST}:${readPort(server)}`, "--adapter-access-token", token];
    const tree = await launch.startWithOutput({
      argv: [interpreter, ...options, "-X", "frozen_modules=off", folder, ...connect, ...target],
      cwd: command.cwd,
      env: {
        ...command.env,
        PYTHONUNBUFFERED: "1",
        IDE_PROJECT_ROOTS: launch.setup.root.path,
        PYDEVD_DISABLE_FILE_VALIDATION: "1",
        ...(path && { PYTHONPATH: path }),
      },
    });
    await launch.waitForAdapter("debugpy", tree, begun).catch((error: unknown) => {
      throw createMissingDebugpyFailure(interpreter, getErrorMessage(error));
    });
    return { ended: tree.ended };
  },
};

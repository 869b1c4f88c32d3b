import { getErrorMessage } from "../../../core/failure.ts";
import type { Command } from "../../run/command.ts";
import { createScratchFolder } from "../../run/scratch-folder.ts";
import type { Debuggee, Setup } from "../debuggee.ts";
import { type Adapter, AdapterLaunch, type Dialect } from "./adapter.ts";
import { delve } from "./go/delve.ts";
import { gdb } from "./native/gdb.ts";
import { lldb } from "./native/lldb.ts";
import { debugpy } from "./python/debugpy.ts";
import { Session, type SessionSetup } from "./session/session.ts";

/** The first adapter that accepts a command debugs it. */
const ADAPTERS: readonly Adapter[] = [debugpy, delve, gdb, lldb];

/** Undefined when the command is in none of their languages. */
export async function findAdapter(command: Command): Promise<Adapter | undefined> {
  for (const adapter of ADAPTERS) if (await adapter.accepts(command)) return adapter;
  return undefined;
}

/**
 * Builds the program if the command would, and resolves once it is running, with a session for each of its processes.
 * `onHalt` can be called before then.
 */
export async function launchWithAdapter(adapter: Adapter, command: Command, setup: Setup): Promise<Debuggee> {
  const launch = new AdapterLaunch(setup, await createScratchFolder());
  const sessions = new Set<Session>();
  const shared: SessionSetup = {
    ...setup,
    onBroken(error) {
      if (launch.isClosed) return;
      launch.caveats.add(`The program was ended, because its debugger failed: ${getErrorMessage(error)}`);
      launch.close().catch(() => {});
    },
  };
  const debug = (dialect: Dialect): Promise<void> => {
    const session = new Session(dialect, shared);
    sessions.add(session);
    dialect.connection.onClose(() => sessions.delete(session));
    return session.begin();
  };
  // A request fails if its process ends meanwhile, which is no error.
  const inEachSession = async (act: (session: Session) => Promise<void>): Promise<void> => {
    const acts = [...sessions].map((session) =>
      act(session).catch((error: unknown) => {
        if (session.isLive) throw error;
      }),
    );
    await Promise.all(acts);
  };

  const { ended } = await adapter.start(command, launch, debug).catch(async (error: unknown) => {
    await launch.close();
    throw error;
  });
  return {
    output: launch.output,
    ended: ended.catch((error: unknown) => {
      shared.onBroken(error);
      return { signal: "SIGKILL" };
    }),
    setBreakpoints(breakpoints) {
      shared.breakpoints = breakpoints;
      return inEachSession((session) => session.applyBreakpoints());
    },
    setExceptions(mode) {
      shared.exceptions = mode;
      return inEachSession((session) => session.applyExceptions());
    },
    pause: () => inEachSession((session) => session.pause()),
    pids: () => launch.pids(),
    caveats: () => [...launch.caveats],
    close: () => launch.close(),
  };
}

import type { Command } from "../run/command.ts";
import { findAdapter, launchWithAdapter } from "./dap/index.ts";
import type { Debuggee, Setup } from "./debuggee.ts";
import { launchNode } from "./v8/launch.ts";

/** Starts a command under the debugger for its language. One that no adapter claims may start Node at any depth. */
export async function launch(command: Command, setup: Setup): Promise<Debuggee> {
  const adapter = await findAdapter(command);
  return adapter ? launchWithAdapter(adapter, command, setup) : launchNode(command, setup);
}

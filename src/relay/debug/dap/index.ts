import type { Command } from "../../run/command.ts";
import type { Debuggee, Setup } from "../debuggee.ts";
import type { Adapter } from "./adapter.ts";
import { DapDebuggee } from "./debuggee.ts";
import { delve } from "./go/delve.ts";
import { gdb } from "./native/gdb.ts";
import { lldb } from "./native/lldb.ts";
import { debugpy } from "./python/debugpy.ts";

export type { Adapter };

/** The first that accepts a command gets it. */
const ADAPTERS: readonly Adapter[] = [debugpy, delve, gdb, lldb];

/** Undefined when the command is in none of their languages. */
export async function adapterFor(command: Command): Promise<Adapter | undefined> {
  for (const adapter of ADAPTERS) if (await adapter.accepts(command)) return adapter;
  return undefined;
}

/** Builds the program where the command would, and resolves once it is running. A halt can come sooner. */
export function launchWithAdapter(adapter: Adapter, command: Command, setup: Setup): Promise<Debuggee> {
  return DapDebuggee.start(adapter, command, setup);
}

import type { Value, Variable } from "../../../core/debug/value.ts";
import type { Command } from "../../run/command.ts";
import type { Ending } from "../../run/process-tree.ts";
import type { ExceptionMode, Thrown } from "../debuggee.ts";
import type { Launch } from "./launch.ts";
import type { Connection } from "./protocol/connection.ts";
import type { Stop } from "./protocol/messages.ts";
import type { Call } from "./session/stack.ts";

/** A debugger that speaks the Debug Adapter Protocol, and the commands that it can stand in for. */
export interface Adapter {
  language: "python" | "go" | "native";
  accepts(command: Command): Promise<boolean>;
  /** Starts the program, and gives each of its processes to `debug`. */
  start(
    command: Command,
    launch: Launch,
    debug: (dialect: Dialect) => Promise<void>,
  ): Promise<{ ended: Promise<Ending> }>;
}

/** One process under an adapter, and all that the protocol leaves each adapter to do in its own way. */
export interface Dialect {
  connection: Connection;
  /** Tells its threads from those of the program's other processes. */
  process?: string;
  /** Sends what starts the program, and calls `configure` when breakpoints can be set. */
  begin(configure: () => Promise<void>): Promise<void>;
  watchExceptions(mode: ExceptionMode): Promise<void>;
  /** Undefined when the stop is no exception, or one that is only control flow. */
  thrownAt(stop: Stop, stack: Call[]): Promise<Thrown | undefined>;
  /** Why a breakpoint in this file was not verified. */
  whyUnbound(file: string, message: string): Promise<Unbound>;
  /** It verifies a breakpoint in any file, and sends `loadedSource` for those that the program comes to use. */
  announcesSources?: boolean;
  /** It calls a stop a step even when the step has come to a breakpoint. */
  stepsOntoBreakpoints?: boolean;
  /** A condition of the adapter's own that judges these without stopping, and sends `dejabug/passed` if none holds. */
  gate?(key: string, conditions: string[]): string;
  /** Threads that came to a breakpoint along with the one at `reported`, and got no event of their own. */
  alsoAtBreakpoints?(reported: Call): Promise<number[]>;
  values: Values;
}

export type Unbound = "no code on the line" | "not loaded" | { obstacle: string };

export interface Values {
  locals(call: Call, mentioned: ReadonlySet<string>): Promise<Variable[]>;
  lookUp(call: Call, path: string[]): Promise<Value>;
  evaluate(call: Call, expression: string): Promise<Value>;
  /** By the language's own idea of truth. */
  holds(call: Call, condition: string): Promise<boolean>;
}

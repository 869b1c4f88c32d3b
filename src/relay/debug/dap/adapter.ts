import type { Value, Variable } from "../../../core/debug/value.ts";
import type { Command } from "../../run/command.ts";
import type { Ending } from "../../run/process-tree.ts";
import type { ExceptionMode, Thrown } from "../debuggee.ts";
import type { AdapterLaunch } from "./launch.ts";
import type { Connection } from "./protocol/connection.ts";
import type { Stop } from "./protocol/messages.ts";
import type { StackFrame } from "./session/stack.ts";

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
  watchExceptions(mode: ExceptionMode): Promise<void>;
  /** Undefined when the stop is no exception, or one that is only control flow. */
  findThrown(stop: Stop, stack: StackFrame[]): Promise<Thrown | undefined>;
  /** Why a breakpoint in this file was not verified. */
  explainUnbound(file: string, message: string): Promise<UnboundReason>;
  /** It verifies a breakpoint in any file, and sends `loadedSource` for those that the program comes to use. */
  announcesSources?: boolean;
  /** It calls a stop a step even when the step has come to a breakpoint. */
  stepsOntoBreakpoints?: boolean;
  /**
   * Builds one adapter condition that tests all of these without stopping. It sends `dejabug/passed` if none is true.
   */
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

import type { Value, Variable } from "../../core/debug/value.ts";
import type { ExceptionMode } from "../../core/protocol/debugging.ts";
import type { Root } from "../root.ts";
import type { Output } from "../run/output.ts";
import type { Ending } from "../run/process-tree.ts";
import type { Breakpoint } from "./breakpoint.ts";

// The interface of every debugger. Probes and interactive targets use nothing else.

export type { ExceptionMode };
export type Motion = "continue" | "over" | "into" | "out";

/** A call in the project's own code, at its place in the source as it was written. */
export interface Frame {
  name: string;
  /** Relative to the root, with forward slashes. */
  path: string;
  /** Both count from 1. */
  line: number;
  column?: number | undefined;
}

/** An exception, a panic or a fatal signal. */
export interface Thrown {
  type: string;
  message: string;
  /** Nothing will handle it, as far as the debugger can tell. */
  isUncaught: boolean;
  /** Stays the same when the exception is rethrown, if the debugger can tell. */
  identity?: string | undefined;
  /** The identity of the exception that was being handled, or that it names as its cause. */
  causeIdentity?: string | undefined;
}

/** One run of one test. Its `status` changes when it ends. */
export interface Test {
  name: string;
  status: "running" | "passed" | "failed" | "skipped";
  /** What its runner says that it failed with. */
  failure?: Pick<Thrown, "type" | "message"> | undefined;
}

/** One thread, stopped. It stays so until `proceed`. A `frame` is an index into `frames`. */
export interface Halt {
  /** Names the process or thread, and is the same for each of its halts. */
  thread: string;
  reason: "entry" | "breakpoint" | "step" | "exception" | "pause";
  /** The breakpoints that it stopped at, whose conditions were true. */
  breakpoints: Breakpoint[];
  thrown?: Thrown | undefined;
  /** The test that this code is running for, if `onTest` was given and the debugger can tell. */
  test?: Test | undefined;
  /** Own code only, innermost first. */
  frames: Frame[];
  /** Runs none of the program's code. Of outer scopes, it gives only the variables that are `mentioned`. */
  locals(frame: number, mentioned: ReadonlySet<string>): Promise<Variable[]>;
  /** Reads a path such as `["order", "total"]`, and runs nothing. For a missing name, the Failure lists the others. */
  lookUp(frame: number, path: string[]): Promise<Value>;
  /** Throws a Failure with the program's own error. */
  evaluate(frame: number, expression: string): Promise<Value>;
  /** At a breakpoint that `isAtReturn`: the value that is being returned, or that an async function resolves to. */
  result?(isAsync: boolean): Promise<Value>;
  /** Disables breakpoints in this thread until a test next starts or ends in it, or enables them again. */
  setDisabled?(breakpoints: Breakpoint[], isDisabled: boolean): Promise<void>;
  /** A step ends in own code, with another halt. */
  proceed(motion: Motion): Promise<void>;
}

/** What a debugger sets up before any of the program's own code runs. */
export interface Setup {
  root: Root;
  breakpoints: Breakpoint[];
  exceptions: ExceptionMode;
  /** Makes the first halt an `entry`. */
  stopOnEntry: boolean;
  /** Aborts a build that must finish before the program starts. */
  signal?: AbortSignal;
  onHalt(halt: Halt): void;
  /** Called as a test starts, and again with the same object when it has ended. */
  onTest?(test: Test): void;
  /** Called when a halted thread has ended or resumed by itself. */
  onGone(thread: string): void;
}

/** A program under a debugger, with all its processes and threads. */
export interface Debuggee {
  readonly output: Output;
  /** Never rejects. */
  readonly ended: Promise<Ending>;
  /** Replaces them all, whether the program is running or stopped. */
  setBreakpoints(breakpoints: Breakpoint[]): Promise<void>;
  setExceptions(mode: ExceptionMode): Promise<void>;
  /** Asks for a halt, without waiting for it. */
  pause(): Promise<void>;
  /** The processes that were launched, whose ports a trigger may go to. */
  pids(): Promise<number[]>;
  /** What the debugger could not do that the caller should know of, as sentences. */
  caveats(): string[];
  /** Kills what was launched, or resumes and releases what was attached to. It can be called twice. */
  close(): Promise<void>;
}

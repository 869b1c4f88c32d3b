import type { Value, Variable } from "../../core/debug/value.ts";
import type { ExceptionMode } from "../../core/protocol/debugging.ts";
import type { Root } from "../root.ts";
import type { Output } from "../run/output.ts";
import type { Ending } from "../run/process-tree.ts";
import type { Breakpoint } from "./breakpoint.ts";

// What every debugger looks like from above. Probes and interactive targets know nothing else of them.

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
  /** The same each time that one exception is thrown on, where the debugger can tell. */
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
  /** Those that it stopped at, with their conditions met. */
  breakpoints: Breakpoint[];
  thrown?: Thrown | undefined;
  /** The test that it is working for, where `onTest` was given and the debugger can tell. */
  test?: Test | undefined;
  /** Own code only, innermost first. */
  frames: Frame[];
  /** Runs none of the program's code. Of outer scopes, it gives only the variables that are `mentioned`. */
  locals(frame: number, mentioned: ReadonlySet<string>): Promise<Variable[]>;
  /**
   * A variable, then a member of it, and so on. It evaluates nothing, and throws a Failure that lists what is
   * there.
   */
  lookUp(frame: number, path: string[]): Promise<Value>;
  /** Throws a Failure with the program's own error. */
  evaluate(frame: number, expression: string): Promise<Value>;
  /** At a breakpoint that `isAtReturn`: the value that is being returned, or that an async function resolves to. */
  result?(isAsync: boolean): Promise<Value>;
  /** Takes breakpoints out of this thread until a test next starts or ends in it, or puts them back. */
  setAside?(breakpoints: Breakpoint[], isAside: boolean): Promise<void>;
  /** A step ends in own code, with another halt. */
  proceed(motion: Motion): Promise<void>;
}

/** In force before any of the program's own code runs. */
export interface Setup {
  root: Root;
  breakpoints: Breakpoint[];
  exceptions: ExceptionMode;
  /** Makes the first halt an `entry`. */
  stopOnEntry: boolean;
  /** Cuts short a build that has to come first. */
  signal?: AbortSignal;
  onHalt(halt: Halt): void;
  /** Called as a test starts, and again with the same object when it has ended. */
  onTest?(test: Test): void;
  /** A thread has ended, or gone on by itself, so a halt of it no longer stands. */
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

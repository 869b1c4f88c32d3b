import type { Breakpoint } from "../breakpoint.ts";
import type { ExceptionMode, Halt, Setup } from "../debuggee.ts";
import { VisibleFiles } from "../visible-files.ts";
import { ScriptOrigins } from "./origins.ts";
import type { Channel, Paused } from "./protocol.ts";
import { Thread } from "./thread.ts";

/** A thread that is blocked in a system call, as in spawnSync, answers only once that returns. */
const BLOCKED_MS = 1_000;

/** How a script is kept from running before it has its breakpoints. Launching and attaching do this differently. */
export interface Loading {
  /** Patterns for the URLs of scripts that steps skip. */
  skipped: string[];
  mayBeOwn(url: string): boolean;
  /** Whether each such script waits for `Runtime.runIfWaitingForDebugger` before it runs. */
  holdsScripts: boolean;
  /** Whether V8 paused only so that breakpoints could be placed in a new script. */
  isLoadPause(paused: Paused): boolean;
}

/** What all the JavaScript threads of one debuggee share. */
export class Program {
  readonly setup: Setup;
  readonly loading: Loading;
  readonly origins: ScriptOrigins;
  readonly visibleFiles: VisibleFiles;
  readonly notes = new Set<string>();
  breakpoints: Breakpoint[];
  exceptions: ExceptionMode;
  wantsEntry: boolean;
  readonly #threads = new Set<Thread>();

  constructor(setup: Setup, loading: Loading, cwd: string) {
    this.setup = setup;
    this.loading = loading;
    this.origins = new ScriptOrigins(setup.root, cwd);
    this.visibleFiles = new VisibleFiles(setup.root);
    this.breakpoints = setup.breakpoints;
    this.exceptions = setup.exceptions;
    this.wantsEntry = setup.stopOnEntry;
  }

  async add(channel: Channel, name: string): Promise<Thread> {
    const thread = new Thread(channel, name, this);
    this.#threads.add(thread);
    channel.onClose(() => this.#threads.delete(thread));
    await thread.start();
    return thread;
  }

  setBreakpoints(breakpoints: Breakpoint[]): Promise<void> {
    this.breakpoints = breakpoints;
    return this.#forEachThread((thread) => thread.placeBreakpoints());
  }

  setExceptions(mode: ExceptionMode): Promise<void> {
    this.exceptions = mode;
    return this.#forEachThread((thread) => thread.watchExceptions());
  }

  pause(): Promise<void> {
    return this.#forEachThread((thread) => thread.pause());
  }

  onHalt(halt: Halt): void {
    this.wantsEntry = false;
    for (const thread of this.#threads) thread.cancelPendingHalt();
    this.setup.onHalt(halt);
  }

  async #forEachThread(action: (thread: Thread) => Promise<void>): Promise<void> {
    const done = Promise.all([...this.#threads].filter(({ hasOwnCode }) => hasOwnCode).map(action));
    await Promise.race([done, new Promise((resolve) => setTimeout(resolve, BLOCKED_MS).unref())]);
  }
}

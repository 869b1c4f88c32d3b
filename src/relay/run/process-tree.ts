import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import crossSpawn from "cross-spawn";
import { Failure, getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { buildEnvironment, type Command } from "./command.ts";
import type { Output } from "./output.ts";
import { listProcessTree } from "./processes.ts";
import type { Trigger, TriggerAnswer } from "./trigger.ts";

export interface Ending {
  /** Absent when a signal ended it, or when the program was not ours to wait for. */
  code?: number | undefined;
  signal?: string | undefined;
}

/** A daemon that the command left behind can hold its output open for ever. */
const DRAIN_MS = 200;

/**
 * A shell script that cleans up after the relay. It blocks on a pipe that only the relay holds open, so it wakes
 * however the relay dies. It then kills process group $1 and, where there is a /proc, any process that left the group
 * but still has the variable $2. Its errors are discarded, since writing one to the closed pipe would end it half way.
 */
const WATCHER = `exec 2>/dev/null
read _
kill -9 "-$1"
for file in $(grep -lszxF "$2" /proc/[0-9]*/environ); do file=\${file#/proc/}; kill -9 "\${file%/environ}"; done`;

/** Starts that script. It kills `pid`'s group and every process with `mark` when we die or close its input. */
export function startWatcher(pid: number, mark: string): ChildProcessWithoutNullStreams | undefined {
  if (process.platform === "win32") return undefined;
  return spawn("/bin/sh", ["-c", WATCHER, "dejabug", String(pid), mark], { detached: true }).on("error", () => {});
}

/** A command and all that it starts. None of it outlives the relay. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;
  /** Settles when the command has exited and its output has been read. Its children may still be running. */
  readonly ended: Promise<Ending>;
  readonly #pid: number;
  readonly #mark: string;
  readonly #watcher: ChildProcessWithoutNullStreams | undefined;
  #killed: Promise<void> | undefined;

  /** `extraPipes` follow standard error, as descriptors 3 and up. */
  static async start(command: Command, extraPipes = 0): Promise<ProcessTree> {
    const [file, ...args] = command.argv;
    const id = randomUUID();
    const env = { ...buildEnvironment(command), DEJABUG_RUN: id };
    // Windows needs cross-spawn, because `npm` is a batch file there. It needs no watcher: children end with our job.
    const child = crossSpawn.spawn(file, args, {
      cwd: command.cwd,
      env,
      stdio: ["pipe", "pipe", "pipe", ...Array<"pipe">(extraPipes).fill("pipe")],
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    if (child.pid !== undefined) return new ProcessTree(child, child.pid, `DEJABUG_RUN=${id}`);

    const [error]: unknown[] = await once(child, "error");
    const code = getErrorCode(error);
    if (code === "ENOENT") throw new Failure("not_found", `${file} is not a program on the relay's PATH.`);
    throw new Failure("invalid_argument", `${file} could not be started (${code ?? getErrorMessage(error)}).`);
  }

  /** Starts a command with no input. What it prints goes to `output`. */
  static async startWithOutput(command: Command, output: Output): Promise<ProcessTree> {
    const tree = await ProcessTree.start(command);
    output.follow(tree.child.stdout);
    output.follow(tree.child.stderr);
    tree.child.stdin.end();
    return tree;
  }

  private constructor(child: ChildProcessWithoutNullStreams, pid: number, mark: string) {
    this.child = child;
    this.#pid = pid;
    this.#mark = mark;
    this.#watcher = startWatcher(pid, mark);
    child.stdin.on("error", () => {});
    this.ended = new Promise((resolve) => {
      child.once("exit", (code, signal) => {
        const end = (): void => resolve({ code: code ?? undefined, signal: signal ?? undefined });
        child.once("close", end);
        setTimeout(end, DRAIN_MS).unref();
      });
    });
  }

  pids(): Promise<number[]> {
    return this.#killed ? Promise.resolve([]) : listProcessTree(this.#pid, this.#mark);
  }

  kill(): Promise<void> {
    this.#killed ??= this.#killAll();
    return this.#killed;
  }

  async #killAll(): Promise<void> {
    if (process.platform === "win32") {
      await once(spawn("taskkill", ["/pid", String(this.#pid), "/t", "/f"], { windowsHide: true }), "close");
    } else {
      // Listed first, since a child whose parent has died can no longer be traced to it.
      for (const pid of [-this.#pid, ...(await listProcessTree(this.#pid, this.#mark))]) killIfAlive(pid);
      // The watcher kills once more as it exits, which catches anything forked since the list was made.
      this.#watcher?.stdin.end();
    }
    await this.ended;
    this.child.stdout.destroy();
    this.child.stderr.destroy();
  }
}

export function killIfAlive(pid: number, signal: NodeJS.Signals = "SIGKILL"): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has already ended.
  }
}

/** A `ProcessTree`, or a program under a debugger. */
interface RunningProgram {
  readonly ended: Promise<Ending>;
  pids(): Promise<number[]>;
}

export interface WaitOptions {
  timeoutMs: number;
  signal: AbortSignal;
  /** A request to send once the program listens. Its answer ends the wait, since a server would never exit. */
  trigger?: Trigger | undefined;
  /** How long to go on waiting after that answer. */
  settleMs?: number;
  /** Runs when the time is up, while the trigger's request is still open. */
  onTimeout?(): Promise<void>;
}

export interface RunOutcome extends Ending {
  /** `stopped` means that the trigger was answered or the signal aborted. */
  status: "exited" | "timed_out" | "stopped";
  trigger?: TriggerAnswer | undefined;
  /** When the trigger's request was sent. */
  sentAt?: number | undefined;
}

/** Waits until a program exits, answers its trigger, runs out of time or is abandoned. The caller then kills it. */
export async function waitForEnd(program: RunningProgram, options: WaitOptions): Promise<RunOutcome> {
  const { timeoutMs, trigger, settleMs = 0 } = options;
  const finished = new AbortController();
  const signal = AbortSignal.any([options.signal, finished.signal]);
  const stopped: RunOutcome = { status: "stopped" };
  let sentAt: number | undefined;
  const onSend = (): void => {
    sentAt = Date.now();
  };
  const answer = trigger?.tryFire(() => program.pids(), signal, onSend);
  try {
    const outcome = await Promise.race<RunOutcome>([
      program.ended.then((ending) => ({ status: "exited", ...ending })),
      sleep<RunOutcome>(timeoutMs, { status: "timed_out" }, { signal }).catch(() => stopped),
      ...(answer ? [answer.then(() => sleep(settleMs, stopped))] : []),
    ]);
    if (outcome.status === "timed_out") await options.onTimeout?.();
    finished.abort();
    return { ...outcome, trigger: await answer, sentAt };
  } finally {
    finished.abort();
  }
}

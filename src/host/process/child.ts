import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { z } from "zod";
import { FAILURE_CODES, Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import type { FileLock } from "../folder/lock.ts";
import type { RotatingLog } from "../folder/log.ts";

/** The descriptor on which a child reports that it is listening, or why it cannot. */
export const CONTROL_FD = 3;
const WATCHDOG_FD = 4;
const LOCK_FD = 5;

/** A live Durable Object holds three descriptors. */
const OPEN_FILES = 65_536;

/**
 * Leaves a watcher in the child's process group, then becomes the child. The watcher reads a pipe whose other
 * end only we hold: however we die, the read ends and the group is killed, even if the child is busy or stopped.
 * Node has already raised the soft limit on descriptors to the hard one; a privileged user can raise that too.
 */
const WATCHDOG_SCRIPT = `
/bin/sh -c 'read _; kill -9 0' <&${WATCHDOG_FD} >&- 2>&- ${CONTROL_FD}>&- ${LOCK_FD}>&- &
{ [ "$(ulimit -n)" -lt ${OPEN_FILES} ] && ulimit -n ${OPEN_FILES}; } 2>/dev/null
exec "$@" ${WATCHDOG_FD}<&-
`;

/** A line on a child's control descriptor. `listen` is workerd's own, and the database process copies it. */
const reportSchema = z.discriminatedUnion("event", [
  z.object({ event: z.literal("listen"), port: z.int() }),
  z.object({ event: z.literal("failure"), code: z.enum(FAILURE_CODES), message: z.string() }),
]);

export type Report = z.infer<typeof reportSchema>;

export interface Program {
  /** As it appears at the start of a sentence. */
  name: string;
  file: string;
  args: string[];
  /** Added to our own environment. Secrets go here, because any user can list a process's arguments. */
  env: Record<string, string>;
  askToStop(child: ChildProcess): void;
  /** How long it has to stop before it is killed. */
  graceMs: number;
}

interface ChildContext {
  lock: FileLock;
  log: RotatingLog;
  /** Kills a child that is still starting. */
  signal: AbortSignal;
}

export interface Child {
  pid: number;
  port: number;
  /** Resolves with how it ended, such as `SIGKILL` or `exit code 1`. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

const QUOTED_CHARS = 600;

/** Resolves once the program is listening. When it rejects, the process is gone. */
export async function startChild(program: Program, { lock, log, signal }: ChildContext): Promise<Child> {
  signal.throwIfAborted();
  const child = spawnWithWatchdog(program, lock);
  const kill = (): void => void child.kill("SIGKILL");
  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("close", (code, killedBy) => resolve(killedBy ?? `exit code ${code}`));
  });

  let stderr = "";
  onLine(child.stdout, (line) => log.write(line));
  onLine(child.stderr, (line) => {
    log.write(line);
    if (stderr.length < QUOTED_CHARS) stderr += ` ${line.trim()}`;
  });

  signal.addEventListener("abort", kill);
  const report = await Promise.race([firstReport(child), ended.then(() => undefined)]);
  signal.removeEventListener("abort", kill);

  if (report?.event === "listen" && child.pid !== undefined) {
    const stop = async (): Promise<void> => {
      const timer = setTimeout(kill, program.graceMs);
      program.askToStop(child);
      await ended;
      clearTimeout(timer);
    };
    return { pid: child.pid, port: report.port, ended, stop };
  }

  kill();
  const how = await ended;
  signal.throwIfAborted();
  if (report?.event === "failure") throw new Failure(report.code, report.message);
  const reason = stderr.trim().slice(0, QUOTED_CHARS) || "it printed no reason.";
  throw new Failure("internal", `${program.name} did not start (${how}): ${reason}`);
}

function firstReport(child: ChildProcess): Promise<Report> {
  return new Promise((resolve) => {
    onLine(child.stdio[CONTROL_FD], (line) => {
      const report = parseJson(reportSchema, line);
      if (report) resolve(report);
    });
  });
}

function onLine(stream: unknown, listener: (line: string) => void): void {
  if (!(stream instanceof Readable)) return;
  // A broken pipe means that the child has died, which its `close` event reports.
  createInterface({ input: stream })
    .on("line", listener)
    .on("error", () => {});
}

/** Starts a child that shares our lock, cannot outlive us, and does not receive the terminal's Ctrl-C. */
function spawnWithWatchdog({ file, args, env }: Program, lock: FileLock): ChildProcess {
  const stdio = [...Array.from({ length: LOCK_FD }, () => "pipe" as const), lock.fd];
  const options = { env: { ...process.env, ...env }, stdio };
  // On Windows, Node puts children in a job that ends with it, and a hidden child has a console of its own.
  const child =
    process.platform === "win32"
      ? spawn(file, args, { ...options, windowsHide: true })
      : spawn("/bin/sh", ["-c", WATCHDOG_SCRIPT, "dejabug", file, ...args], { ...options, detached: true });
  child.once("exit", () => child.stdio[WATCHDOG_FD]?.destroy());
  return child;
}

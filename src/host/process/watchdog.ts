import { type ChildProcess, spawn } from "node:child_process";
import type { FileLock } from "../folder/lock.ts";

export interface Command {
  file: string;
  args: string[];
  /** Added to our own environment. Secrets go here, because any user can list a process's arguments. */
  env: Record<string, string>;
}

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

/** Starts a child that shares our lock, cannot outlive us, and does not receive the terminal's Ctrl-C. */
export function spawnWithWatchdog({ file, args, env }: Command, lock: FileLock): ChildProcess {
  const options = {
    env: { ...process.env, ...env },
    stdio: [...Array.from({ length: LOCK_FD }, () => "pipe" as const), lock.fd],
  };
  // On Windows, Node puts children in a job that ends with it, and a hidden child has a console of its own.
  const child =
    process.platform === "win32"
      ? spawn(file, args, { ...options, windowsHide: true })
      : spawn("/bin/sh", ["-c", WATCHDOG_SCRIPT, "dejabug", file, ...args], { ...options, detached: true });
  child.once("exit", () => child.stdio[WATCHDOG_FD]?.destroy());
  return child;
}

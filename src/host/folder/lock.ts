import { type StdioOptions, spawnSync } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { Failure, getErrorCode } from "../../core/failure.ts";

/**
 * A kernel lock on an open file. It lasts until the last process that has `fd` closes it or dies,
 * so it is never stale, and a child that inherits `fd` holds it too.
 */
export interface FileLock {
  readonly fd: number;
  release(): void;
}

const READ_WRITE = constants.O_RDWR | constants.O_CREAT;

/** Node has no flock(2) and does not name these flags, but it hands them to the system. */
const LOCKING_OPEN: Partial<Record<NodeJS.Platform, number>> = {
  darwin: 0x20 | constants.O_NONBLOCK, // O_EXLOCK
  win32: 0x1000_0000, // UV_FS_O_EXLOCK
};

/** Takes the lock, or returns undefined when it is held. */
export function tryLock(path: string): FileLock | undefined {
  const flags = LOCKING_OPEN[process.platform];
  const fd = flags === undefined ? openAndFlock(path) : openLocked(path, flags);
  return fd === undefined ? undefined : { fd, release: () => closeSync(fd) };
}

function openLocked(path: string, flags: number): number | undefined {
  try {
    return openSync(path, READ_WRITE | flags, 0o600);
  } catch (error) {
    if (getErrorCode(error) === "EAGAIN" || getErrorCode(error) === "EBUSY") return undefined;
    throw error;
  }
}

/** flock(1) locks the open file that it shares with us, and the lock stays when it exits. */
function openAndFlock(path: string): number | undefined {
  const fd = openSync(path, READ_WRITE, 0o600);
  const stdio: StdioOptions = ["ignore", "ignore", "pipe", fd];
  const { status, stderr, error } = spawnSync("flock", ["-n", "3"], { stdio, encoding: "utf8" });
  if (status === 0) return fd;
  closeSync(fd);
  if (status === 1) return undefined;
  const reason = getErrorCode(error) === "ENOENT" ? "install the flock command (util-linux)" : stderr?.trim();
  throw new Failure("unsupported", `Cannot lock ${path}: ${reason || "flock was interrupted"}.`, { cause: error });
}

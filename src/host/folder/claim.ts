import { accessSync, chmodSync, constants, mkdirSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, getErrorCode } from "../../core/failure.ts";
import type { Layout } from "./layout.ts";
import { type FileLock, tryLock } from "./lock.ts";

/** The children of a gateway that was just killed hold the lock for the moment they take to die. */
const MAX_WAIT_MS = 1500;
const RETRY_MS = 50;

/** Makes the data folder if it is missing, and locks it against other gateways. */
export async function claimFolder(layout: Layout): Promise<FileLock> {
  const deadline = Date.now() + MAX_WAIT_MS;
  try {
    makePrivateFolder(layout.root);
    do {
      const lock = tryLock(layout.lock);
      if (lock) return lock;
      await sleep(RETRY_MS);
    } while (Date.now() < deadline);
  } catch (error) {
    if (error instanceof Failure) throw error;
    const problem = `The data folder ${layout.root} is not writable (${getErrorCode(error)})`;
    throw new Failure("invalid_argument", `${problem}: choose another with --data.`, { cause: error });
  }
  throw new Failure(
    "refused",
    `The data folder ${layout.root} is in use by another gateway: stop that one, or choose another folder with --data.`,
  );
}

function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  accessSync(path, constants.W_OK);
  // A folder that already holds things may be shared, like /tmp. What we put in it is private either way.
  if (readdirSync(path).length === 0) chmodSync(path, 0o700);
}

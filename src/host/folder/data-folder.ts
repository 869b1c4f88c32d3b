import { randomBytes } from "node:crypto";
import { accessSync, chmodSync, constants, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, getErrorCode } from "../../core/failure.ts";
import { isOutOfSpace } from "./disk.ts";
import { writePrivateFile } from "./durable.ts";
import { type FileLock, tryLock } from "./lock.ts";

/** The children of a gateway that was just killed hold the lock for the moment they take to die. */
const MAX_WAIT_MS = 1500;
const RETRY_MS = 50;

type Entry = "root" | "lock" | "instance" | "secret" | "log" | "workerdConfig" | "objects" | "postgres";

export type Layout = Readonly<Record<Entry, string>>;

/** Where things live in a data folder. These names are a released format: see docs/hosting.md. */
export function getLayout(dataDir: string): Layout {
  const root = resolve(dataDir);
  return {
    root,
    lock: join(root, "gateway.lock"),
    instance: join(root, "gateway.json"),
    secret: join(root, "secret"),
    log: join(root, "gateway.log"),
    workerdConfig: join(root, "workerd.capnp"),
    objects: join(root, "objects"),
    postgres: join(root, "postgres"),
  };
}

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
    if (error instanceof Failure || isOutOfSpace(error)) throw error;
    const problem = `The data folder ${layout.root} is not writable (${getErrorCode(error)})`;
    throw new Failure("invalid_argument", `${problem}: choose another with --data.`, { cause: error });
  }
  const remedy = "stop that one, or choose another folder with --data.";
  throw new Failure("refused", `The data folder ${layout.root} is in use by another gateway: ${remedy}`);
}

function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  accessSync(path, constants.W_OK);
  // A folder that already holds things may be shared, like /tmp. What we put in it is private either way.
  if (readdirSync(path).length === 0) chmodSync(path, 0o700);
}

export function randomSecret(): string {
  return randomBytes(32).toString("base64url");
}

/** The secret kept in a file, made on first use. */
export function loadOrCreateSecret(path: string): string {
  if (!existsSync(path)) writePrivateFile(path, `${randomSecret()}\n`);
  const secret = readFileSync(path, "utf8").trim();
  if (secret) return secret;
  const remedy = "restore it from a backup, or delete it to get a new secret.";
  throw new Failure("invalid_argument", `${path} is empty: ${remedy}`);
}

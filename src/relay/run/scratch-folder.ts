import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** Reads a pipe whose other end only we hold. The pause lets whatever writes to the folder be killed first. */
const SWEEPER = 'read _; sleep 1; rm -rf "$1"';

export interface ScratchFolder {
  path: string;
  remove(): Promise<void>;
}

/**
 * A temporary folder that only this user can enter. It can hold a program's values, so it goes however the relay
 * dies.
 */
export async function scratchFolder(): Promise<ScratchFolder> {
  const path = await mkdtemp(join(resolve(tmpdir()), "dejabug-"));
  const sweeper = spawn("/bin/sh", ["-c", SWEEPER, "dejabug", path], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Windows has no such shell.
  sweeper.on("error", () => {});
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
      sweeper.kill("SIGKILL");
    },
  };
}

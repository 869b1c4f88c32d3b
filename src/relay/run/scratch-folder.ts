import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** Blocks on a pipe that only the relay holds open, then deletes $1. The pause lets its writers be killed first. */
const CLEANUP_SCRIPT = 'read _; sleep 1; rm -rf "$1"';

export interface ScratchFolder {
  path: string;
  remove(): Promise<void>;
}

/** A private temporary folder. It may hold a program's values, so it is deleted even if the relay is killed. */
export async function createScratchFolder(): Promise<ScratchFolder> {
  const path = await mkdtemp(join(resolve(tmpdir()), "dejabug-"));
  const args = ["-c", CLEANUP_SCRIPT, "dejabug", path];
  const cleaner = spawn("/bin/sh", args, { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  // Windows has no such shell.
  cleaner.on("error", () => {});
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
      cleaner.kill("SIGKILL");
    },
  };
}

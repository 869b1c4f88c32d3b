import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stopSignal } from "../../../src/cli/terminal.ts";
import { CLEAN_ENV } from "../../../test/support/cli.ts";

export type Env = Record<string, string>;

/** Ctrl-C fails whatever is being waited for, so that the clean-up still runs. */
export const interrupted = stopSignal();

export function deadline(ms: number): AbortSignal {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error(`nothing in ${ms / 1000} s`)), ms).unref();
  return AbortSignal.any([interrupted, controller.signal]);
}

/** One environment for the plain runs, the relay and the peer, so that all three run the same Node and Python. */
export function sharedEnv(scratch: string): Env {
  const bin = join(scratch, "bin");
  mkdirSync(bin);
  symlinkSync(process.execPath, join(bin, "node"));
  const python = spawnSync("python-with-debugpy", ["-c", "import os, sys; print(os.path.realpath(sys.executable))"]);
  if (python.status === 0) symlinkSync(String(python.stdout).trim(), join(bin, "python3"));
  return { ...CLEAN_ENV, PATH: `${bin}${delimiter}${process.env.PATH}`, CGO_ENABLED: "0" };
}

export function succeeds(command: string, env: Env, cwd?: string): boolean {
  return spawnSync(command, { shell: true, env, cwd, stdio: "ignore" }).status === 0;
}

export async function untilListening(port: number, signal: AbortSignal): Promise<void> {
  for (;;) {
    signal.throwIfAborted();
    const socket = connect(port, "127.0.0.1");
    try {
      await once(socket, "connect");
      return;
    } catch {
      await sleep(10);
    } finally {
      socket.destroy();
    }
  }
}

/** A process and all below it. Debug adapters start groups of their own, so a group's id would miss some. */
export function familyOf(pid: number): number[] {
  const pairs = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number));
  const family = [pid];
  for (const member of family) for (const [child, parent] of pairs) if (child && parent === member) family.push(child);
  return family;
}

export function kill(pids: number[]): void {
  for (const pid of pids) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has ended already.
    }
  }
}

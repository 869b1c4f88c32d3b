import { type SpawnSyncOptionsWithStringEncoding, spawnSync } from "node:child_process";

const TIMEOUT_MS = 5_000;

/**
 * Reads or sets a terminal's modes, which Node cannot. Returns what was printed, or nothing if it failed.
 * It runs outside our job, or Ctrl-Z could stop it while we wait for it.
 */
export function stty(fd: number, ...args: string[]): string | undefined {
  return run(fd, args, true);
}

/** In a background job this stops the job until `fg`, as setting the terminal's modes always does. */
export function sttyInForeground(fd: number, ...args: string[]): void {
  // The time limit may pass while the job is stopped.
  if (run(fd, args, false) === undefined) run(fd, args, false);
}

function run(fd: number, args: string[], detached: boolean): string | undefined {
  const options: SpawnSyncOptionsWithStringEncoding & { detached: boolean } = {
    stdio: [fd, "pipe", "ignore"],
    encoding: "utf8",
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
    detached,
  };
  const { status, stdout } = spawnSync("stty", args, options);
  return status === 0 ? stdout.trim() : undefined;
}

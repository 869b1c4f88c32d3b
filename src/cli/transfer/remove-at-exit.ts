import { rmSync } from "node:fs";
import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Removes a file or folder when the process exits or is stopped. Returns a function that removes it now. */
export function removeAtExit(path: string): () => void {
  const erase = (): void => rmSync(path, { recursive: true, force: true });
  const stop = (signal: (typeof SIGNALS)[number]): void => process.exit(128 + constants.signals[signal]);
  process.on("exit", erase);
  for (const signal of SIGNALS) process.on(signal, stop);
  return () => {
    process.off("exit", erase);
    for (const signal of SIGNALS) process.off(signal, stop);
    erase();
  };
}

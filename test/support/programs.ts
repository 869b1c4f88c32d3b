import { spawnSync } from "node:child_process";
import type { TestContext } from "vitest";

/** Skips the test, with the reason, unless this command succeeds. In CI nothing may be missing. */
export function needs({ skip }: TestContext, what: string, [file, ...args]: string[]) {
  if (spawnSync(file, args, { stdio: "ignore" }).status === 0) return;
  if (process.env.CI) throw new Error(`${what} is not installed.`);
  skip(`${what} is not installed`);
}

import { spawnSync } from "node:child_process";

function ps(...args: string[]) {
  return spawnSync("ps", args, { encoding: "utf8" }).stdout.trim();
}

/** A zombie holds nothing, and in a container nobody may come to reap it. */
export function isRunning(pid: number) {
  return /^[^Z]/.test(ps("-o", "stat=", "-p", String(pid)));
}

export function commandLineOf(pid: number) {
  return ps("-ww", "-o", "args=", "-p", String(pid));
}

/** The command lines that mention some text, such as a test's own folder. */
export function runningWith(text: string) {
  return ps("-Aww", "-o", "args=")
    .split("\n")
    .filter((line) => line.includes(text));
}

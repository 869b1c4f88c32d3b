import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { JOB_TOOLS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { repository } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

export const ALL = ["--allow-all"];

export function needsJobTools(context: TestContext) {
  needs(context, "test/fixtures/jobs/package.json", ["test", "-d", join(JOB_TOOLS, "jest")]);
}

/** A user whose relay serves a new repository of these files. */
export async function developer(
  files: Record<string, string>,
  { flags = ALL, env = {}, user = {}, build = [] as string[] } = {},
) {
  const root = repository({ files: { ".gitignore": "node_modules\ndist\n", ...files } });
  if (existsSync(JOB_TOOLS)) symlinkSync(JOB_TOOLS, join(root, "node_modules"));
  if (build.length > 0) execFileSync(join(JOB_TOOLS, ".bin", build[0]), build.slice(1), { cwd: root, stdio: "pipe" });
  const dev = await newUser(user);
  const relay = await dev.relay(root, env, flags);
  return {
    ...dev,
    root,
    relay,
    probe: (command: string, args = {}) => dev.call("debug_probe", { command, ...args }),
    start: (command: string, args = {}) => dev.call("reset", { target: { command }, ...args }),
    do: (tool: string, args = {}) => dev.call(tool, args),
  };
}

/** A process that has exited and awaits its parent still has a pid. */
export function isAlive(pid: number | string) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

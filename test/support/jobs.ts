import { execSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL("../fixtures/jobs", import.meta.url));
export const JOB_TOOLS = join(FOLDER, "node_modules");

export const JOBS = readdirSync(FOLDER)
  .filter((name) => existsSync(join(FOLDER, name, "job.json")))
  .map((name) => JSON.parse(readFileSync(join(FOLDER, name, "job.json"), "utf8")));

/** A built copy of a job inside `parent`, without the files that give its answer away. */
export function copyJob(job, parent: string) {
  const root = join(parent, job.name);
  cpSync(join(FOLDER, job.name), root, { recursive: true, filter: (path) => !/job\.json$|fix\.patch$/.test(path) });
  symlinkSync(JOB_TOOLS, join(root, "node_modules"));
  if (job.setup) execSync(job.setup, { cwd: root, stdio: "pipe" });
  return root;
}

export function probeArguments({ command, probe, trigger }) {
  return { command, probes: probe ? [probe] : undefined, trigger: trigger ?? undefined };
}

/** The larger of an answer's two forms, at four characters a token. */
export function tokensOf({ content, structuredContent }) {
  return Math.ceil(Math.max(content[0].text.length, JSON.stringify(structuredContent ?? "").length) / 4);
}

import { exec } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CLEAN_ENV } from "./cli.ts";
import { JOB_TOOLS } from "./jobs.ts";
import { commit, git } from "./projects.ts";

const FOLDER = fileURLToPath(new URL("../fixtures/broken", import.meta.url));
const IGNORED = ["node_modules", ".venv", "venv", "target", "__pycache__"];

/** npm puts this repository's own tools on PATH, where a project would find them. */
export const TOOL_PATH = process.env.PATH?.split(":")
  .filter((folder) => !folder.includes("node_modules/.bin"))
  .join(":");

export interface BrokenProject {
  name: string;
  folder: string;
  language: string;
  kind: "mechanical" | "logic";
  setup?: string;
  cwd?: string;
  command: string;
  cause: string;
  mentions: string[];
  mustNot?: string[];
  remedy: "edit" | "action";
}

export function brokenProjects(set: "working" | "held-out"): BrokenProject[] {
  return readdirSync(join(FOLDER, set)).map((name) => {
    const folder = join(FOLDER, set, name);
    return { name, folder, ...JSON.parse(readFileSync(join(folder, "case.json"), "utf8")) };
  });
}

/** A committed copy inside `parent`, without the file that gives its answer away. */
export async function copyBroken({ name, folder, setup }: BrokenProject, parent: string) {
  const root = join(parent, name);
  cpSync(folder, root, { recursive: true, filter: (path) => !path.endsWith("case.json") });
  const prepared = await shell(setup ?? "true", root);
  if (!prepared.passed) throw new Error(`${name} could not be set up: ${prepared.output}`);
  if (!existsSync(join(root, ".gitignore"))) writeFileSync(join(root, ".gitignore"), IGNORED.join("\n"));
  git(root, "init");
  commit(root);
  return root;
}

export function shell(command: string, cwd: string): Promise<{ passed: boolean; output: string }> {
  const inherited = Object.entries(CLEAN_ENV).filter(([name]) => !/^(?:npm_|VITEST|NODE_)/i.test(name));
  const env = { ...Object.fromEntries(inherited), PATH: TOOL_PATH, JOB_TOOLS, PYTHONDONTWRITEBYTECODE: "1" };
  return new Promise((resolve) => {
    exec(`exec 2>&1\n${command}`, { cwd, env, timeout: 120_000 }, (error, output) =>
      resolve({ passed: !error, output }),
    );
  });
}

/** As an agent's edit tool would: each old string must be there exactly once. */
export function applyEdits(root: string, edits: { file: string; old_string: string; new_string: string }[]) {
  for (const { file, old_string, new_string } of edits) {
    const parts = readFileSync(join(root, file), "utf8").split(old_string);
    if (parts.length !== 2) throw new Error(`${file} holds ${JSON.stringify(old_string)} ${parts.length - 1} times.`);
    writeFileSync(join(root, file), parts.join(new_string));
  }
}

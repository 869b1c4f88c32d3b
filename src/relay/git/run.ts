import { Failure } from "../../core/failure.ts";

const TIMEOUT_MS = 8_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

export type GitConfig = Record<string, string>;

/** A repository's config can name programs for git to run. These settings stop it, since reading must run nothing. */
const SAFE_CONFIG: GitConfig = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "false",
  "diff.external": "",
  // A partial clone would otherwise fetch missing objects, through whatever transport its config names.
  "protocol.allow": "never",
};

/** Set by a hook or an IDE that started us, these would point git at some other repository. */
export const GIT_PATHS = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"];
/** These would change how git reads the paths that we give it. */
const PATH_SETTINGS = /^GIT_(?:PREFIX|\w+_PATHSPECS)$/;

export interface GitResult {
  status: number;
  stdout: string;
  stderr: string;
}

interface GitOptions {
  stdin?: string;
  config?: GitConfig;
  encoding?: "utf8" | "latin1";
  /** An index to use in place of the repository's own, such as the one that `git commit -a` gives its hooks. */
  indexFile?: string | undefined;
}

let isNewEnough = false;

export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  if (!isNewEnough) {
    // An older git silently ignores config that is passed in the environment, and so would ignore SAFE_CONFIG.
    const [major = 0, minor = 0] = (await spawnGit(cwd, ["--version"], {})).stdout.match(/\d+/g)?.map(Number) ?? [];
    isNewEnough = major > 2 || (major === 2 && minor >= 31);
    if (!isNewEnough) throw new Failure("unsupported", "The relay needs git 2.31 or later. Update git.");
  }
  return spawnGit(cwd, args, options);
}

function spawnGit(cwd: string, args: string[], options: GitOptions): Promise<GitResult> {
  // Loaded here, since the hook mostly runs no git at all.
  const child = process.getBuiltinModule("node:child_process").spawn("git", args, {
    cwd,
    env: { ...buildGitEnvironment({ ...SAFE_CONFIG, ...options.config }), GIT_INDEX_FILE: options.indexFile },
    timeout: TIMEOUT_MS,
    windowsHide: true,
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding(options.encoding ?? "utf8").on("data", (chunk: string) => {
      output[stream] += chunk;
      if (output[stream].length > MAX_OUTPUT_BYTES) child.kill();
    });
  }
  // git may exit without reading its input. That is no error: its exit status tells what happened.
  child.stdin.on("error", () => {}).end(options.stdin);

  return new Promise((resolve, reject) => {
    child.on("error", () =>
      reject(new Failure("unsupported", "git could not be started. The relay needs it on PATH to serve a repository.")),
    );
    child.on("close", (status) => {
      if (status === null) reject(new Failure("timeout", `git ${args[0]} took too long.`));
      else resolve({ status, ...output });
    });
  });
}

/** What git printed, or undefined when it failed or printed nothing. */
export async function gitValue(cwd: string, args: string[]): Promise<string | undefined> {
  const { status, stdout } = await git(cwd, args);
  return (status === 0 && stdout.replace(/\r?\n$/, "")) || undefined;
}

/** A blob's bytes, as stored. */
export async function gitBlob(cwd: string, id: string): Promise<Uint8Array> {
  const { status, stdout } = await git(cwd, ["cat-file", "blob", id], { encoding: "latin1" });
  if (status !== 0) throw new Failure("not_found", `git does not have the object ${id}.`);
  return Buffer.from(stdout, "latin1");
}

/** Config that switches off every clean and smudge filter. A command that compares file contents needs it. */
export async function configWithoutFilters(cwd: string): Promise<GitConfig> {
  const { status, stdout: keys } = await git(cwd, ["config", "-z", "--name-only", "--get-regexp", "^filter\\."]);
  // A filter whose name is not UTF-8 cannot be named to git, so it cannot be switched off.
  if (status > 1 || keys.includes("\ufffd"))
    throw new Failure("refused", "This repository's filters cannot be switched off.");
  const drivers = keys.split("\0").flatMap((key) => /^(filter\..*)\.[^.]+$/s.exec(key)?.[1] ?? []);
  const switchedOff = Object.entries({ clean: "", smudge: "", process: "", required: "false" });
  return Object.fromEntries(drivers.flatMap((driver) => switchedOff.map(([key, off]) => [`${driver}.${key}`, off])));
}

// Config goes by environment rather than `-c`, which would misread a filter with "=" in its name.
export function buildGitEnvironment(config: GitConfig): NodeJS.ProcessEnv {
  const isInherited = (name: string): boolean => !GIT_PATHS.includes(name) && !PATH_SETTINGS.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => isInherited(name)));
  let count = Number(env.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of Object.entries(config)) {
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return {
    ...env,
    GIT_CONFIG_COUNT: String(count),
    GIT_OPTIONAL_LOCKS: "0",
    GIT_NO_LAZY_FETCH: "1",
    GIT_ALLOW_PROTOCOL: "",
    GIT_TERMINAL_PROMPT: "0",
  };
}

// Installs and builds whatever is missing or stale. It runs before anything is installed, so it imports only Node.

import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

const SOURCES = ["src", "durable-objects", "scripts/build.mjs", "scripts/build", "package.json", "package-lock.json"];
const OUTPUTS = [
  "dist/cli.js",
  "dist/program.mjs",
  "dist/hook.cjs",
  "dist/worker.js",
  "dist/database-process.js",
  "dist/node-agent.cjs",
  "dist/node-recorder.cjs",
  "dist/dejabug.tgz",
];

/** npm hands its settings to scripts. These would send our install elsewhere, or leave parts of it out. */
const LEAKED_SETTINGS = /^npm_config_(global|location|prefix|local.prefix|dry.run|json|omit|allow.scripts)$/i;

const globalFolder = takeBackGlobalFolder();
// A package needs only dist/, so `npm ci --omit=dev` beside a finished build stays as it was asked for.
const isPrepared = process.env.npm_lifecycle_event === "prepare" && isBuilt();
if (!isPrepared && !isInstalled()) install();
if (!isBuilt()) run("Building", process.execPath, [join(root, "scripts/build.mjs")]);
if (globalFolder) copyRuntimeDependencies(globalFolder);

/** Compares the lockfile with npm's own record of what it put in node_modules. */
function isInstalled() {
  if (!existsSync(join(root, "node_modules/.package-lock.json"))) return false;
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(([path, wanted]) =>
    path in installed ? installed[path].version === wanted.version : path === "" || wanted.optional,
  );
}

function packagesIn(lockfile) {
  return JSON.parse(readFileSync(join(root, lockfile), "utf8")).packages;
}

function isBuilt() {
  const builtAt = Math.min(...OUTPUTS.map((path) => changedAt(join(root, path))));
  return SOURCES.every((path) => changedAt(join(root, path)) <= builtAt);
}

/** The latest change at or under a path, or 0 if it is missing. A folder's own time shows a deleted file. */
function changedAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  const entries = stats?.isDirectory() ? readdirSync(path) : [];
  return Math.max(stats?.mtimeMs ?? 0, ...entries.map((name) => changedAt(join(path, name))));
}

function install() {
  const args = [
    "ci",
    "--include=dev",
    "--include=optional",
    // No dependency needs its install script, and our own `prepare` would call this file again.
    "--ignore-scripts",
    // hono asks for a newer Node, but only ever runs in workerd.
    "--engine-strict=false",
    "--loglevel=error",
    "--no-audit",
    "--no-fund",
  ];
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !LEAKED_SETTINGS.test(name)));
  run("Installing dependencies", `npm ${args.join(" ")}`, [], { env, shell: true });
}

/**
 * To prepare a git dependency, npm runs `npm install` in a temporary clone. Under `npm install -g` that inherits
 * `--global`, and swaps the folder that the outer npm is filling for a link to the clone, which is soon deleted.
 * When that has happened, this puts a real folder back and returns it.
 */
function takeBackGlobalFolder() {
  const { _PACOTE_NO_PREPARE_: isGitClone, npm_config_global_prefix: prefix } = process.env;
  if (!isGitClone || !prefix) return undefined;
  const folder = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "dejabug");
  if (!existsSync(folder) || realpathSync(folder) !== realpathSync(root)) return undefined;
  unlinkSync(folder);
  mkdirSync(folder);
  return folder;
}

/** Replaces what the outer npm had unpacked before it lost its folder. */
function copyRuntimeDependencies(folder) {
  for (const [path, { dev, devOptional }] of Object.entries(packagesIn("node_modules/.package-lock.json"))) {
    if (!dev && !devOptional) cpSync(join(root, path), join(folder, path), { recursive: true });
  }
}

/** Everything goes to stderr, which keeps the output of `npm pack --json` readable. */
function run(step, command, args, options = {}) {
  console.error(`${step}…`);
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], ...options });
  if (status === 0) return;
  console.error(`${step} failed${error ? `: ${error.message}` : "."}`);
  process.exit(status ?? 1);
}

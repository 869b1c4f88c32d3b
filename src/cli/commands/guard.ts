import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { lstat, mkdir, readdir, readFile, realpath, rename, rm, rmdir, stat, symlink } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { replaceFile } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { Failure, getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { singleQuote } from "../../core/text/shell.ts";
import { listStagedMarkers } from "../../relay/instruments/staged.ts";
import { openRoot, relativeInside, tryRealPath } from "../../relay/root.ts";
import { selfCommand, selfLaunch } from "../installation.ts";
import { oneLine } from "../terminal.ts";

const LAUNCHER = "dejabug-guard";

interface HookPaths {
  hook: string;
  /** A script with this machine's path to Dejabug, so that a committed or shared hook needs no such path. */
  launcher: string;
  /** husky runs this file with sh, whatever its mode and first line. */
  isHusky: boolean;
}

/** It does nothing in a clone where the guard was not installed. */
const CALL = `dejabug_guard="$(git rev-parse --git-common-dir)/${LAUNCHER}"; [ ! -f "$dejabug_guard" ] || sh "$dejabug_guard" || exit 1\n`;
const OWN_HOOK = `#!/bin/sh\n# Made by \`dejabug guard install\`.\n${CALL}`;
const ASIDE = ".before-dejabug";
const RUN_EARLIER_HOOK = `earlier="$(cd "$(dirname "$0")" && pwd -P)${ASIDE}/pre-commit"; [ ! -x "$earlier" ] || exec "$earlier" "$@"\n`;
const SHELL_LINE = /^#!.*[/ ](?:ba|da|k|z)?sh(?: .*)?\n/;
const MADE_FOLDER = "# The hooks folder was made for this.\n";

interface Options {
  root?: string;
}

export async function install(options: Options): Promise<void> {
  const [hook] = await changeHook(options, installGuard);
  console.log(oneLine(`${hook} now refuses a commit with debug markers. To undo: ${selfCommand()} guard uninstall`));
}

export async function uninstall(options: Options): Promise<void> {
  const [hook, wasThere] = await changeHook(options, uninstallGuard);
  console.log(oneLine(wasThere ? `${hook} is as it was before the guard.` : `${hook} has no guard.`));
}

export async function check(options: Options): Promise<void> {
  const index = process.env.GIT_INDEX_FILE;
  const markers = await listStagedMarkers(await requireRepository(options), index && resolve(index));
  if (markers.length === 0) return;
  const lines = markers.map(({ file, line, id }) => `  ${oneLine(file)}:${line}  ${id}`);
  const remedy = `Run \`${selfCommand()} cleanup\` and stage those files again, or commit with --no-verify.`;
  throw new Failure("refused", ["What is staged has debug markers:", ...lines, remedy].join("\n"));
}

async function changeHook<T>(options: Options, change: (places: HookPaths) => Promise<T>): Promise<[hook: string, T]> {
  const places = findHookPaths(await requireRepository(options));
  try {
    return [places.hook, await change(places)];
  } catch (error) {
    if (!getErrorCode(error)) throw error;
    throw new Failure("invalid_argument", `Cannot change ${places.hook}: ${getErrorMessage(error)}`);
  }
}

async function requireRepository({ root }: Options): Promise<string> {
  const { path, repository } = await openRoot(root || undefined);
  if (!repository) throw new Failure("not_found", `${path} is not in a git repository.`);
  return repository;
}

async function installGuard({ hook, launcher, isHusky }: HookPaths): Promise<void> {
  const made = await mkdir(dirname(hook), { recursive: true });
  const note = made || readIfThere(launcher).includes(MADE_FOLDER) ? MADE_FOLDER : "";
  await replaceFile(launcher, launcherScript() + note, { mode: 0o644 });

  const stats = await lstat(hook).catch(() => undefined);
  if (!stats) return replaceFile(hook, OWN_HOOK, { mode: 0o755 });
  const text = await readHook(hook);
  if (text.includes(CALL)) return;
  const firstLine = SHELL_LINE.exec(text)?.[0] ?? "";
  const runs = process.platform === "win32" || (stats.mode & 0o100) !== 0;
  // At the top, since a hook may end in `exec` or `exit`.
  if (isHusky || (stats.isFile() && firstLine && runs))
    return writeHook(hook, firstLine + CALL + text.slice(firstLine.length));
  await moveAside(hook);
  await replaceFile(hook, OWN_HOOK + RUN_EARLIER_HOOK, { mode: 0o755 });
}

/** False when there was no guard. Whatever was added to the hook since stays. */
async function uninstallGuard({ hook, launcher }: HookPaths): Promise<boolean> {
  const text = await readHook(hook);
  if (text === OWN_HOOK + RUN_EARLIER_HOOK) await moveBack(hook);
  else if (text === OWN_HOOK) await rm(hook);
  else if (text.includes(CALL)) await writeHook(hook, text.replace(CALL, ""));
  // It fails, as it should, once the folder holds anything else.
  if (readIfThere(launcher).includes(MADE_FOLDER)) await rmdir(dirname(hook)).catch(() => {});
  await rm(launcher, { force: true });
  return text.includes(CALL);
}

function launcherScript(): string {
  const words = selfLaunch().map((word) => singleQuote(word));
  return `# Run by the pre-commit hook. \`dejabug guard uninstall\` removes it.
if ${words.map((word) => `[ -e ${word} ]`).join(" && ")}; then exec ${words.join(" ")} guard check; fi
if command -v dejabug >/dev/null; then exec dejabug guard check; fi
echo "Dejabug is no longer installed, so this commit was not checked for debug markers." >&2
`;
}

/**
 * Moves the user's hook to a sibling folder. It may read its own name or use relative paths, so it keeps its name and
 * depth, and its neighbours are linked there.
 */
async function moveAside(hook: string): Promise<void> {
  const [folder, name] = [dirname(hook), basename(hook)];
  const aside = await findAsideFolder(hook);
  if (existsSync(aside))
    throw new Failure("refused", `${aside} holds an earlier hook, and would be overwritten. Move it away first.`);
  await mkdir(aside);
  for (const neighbour of await readdir(folder)) {
    if (neighbour === name || neighbour.endsWith(".sample")) continue;
    // Windows may not allow links, and most hooks need none.
    const target = join("..", basename(aside).slice(0, -ASIDE.length), neighbour);
    await symlink(target, join(aside, neighbour)).catch(() => {});
  }
  await rename(hook, join(aside, name));
}

async function moveBack(hook: string): Promise<void> {
  const aside = await findAsideFolder(hook);
  await rename(join(aside, basename(hook)), hook);
  for (const entry of await readdir(aside, { withFileTypes: true }))
    if (entry.isSymbolicLink()) await rm(join(aside, entry.name));
  await rmdir(aside);
}

async function findAsideFolder(hook: string): Promise<string> {
  return (await realpath(dirname(hook))) + ASIDE;
}

/** Read as latin1, so that every byte is written back unchanged. */
function readHook(hook: string): Promise<string> {
  return readFile(hook, "latin1").catch(() => "");
}

async function writeHook(hook: string, text: string): Promise<void> {
  const { mode, uid, gid } = await stat(hook);
  await replaceFile(hook, Buffer.from(text, "latin1"), { mode: mode & 0o7777, uid, gid });
}

function findHookPaths(repository: string): HookPaths {
  // The relay's `git` cannot be used: it overrides core.hooksPath, which is the setting that we need.
  const ask = (...args: string[]): string =>
    resolve(repository, execFileSync("git", ["rev-parse", ...args], { cwd: repository, encoding: "utf8" }).trimEnd());
  const hooks = ask("--git-path", "hooks");
  if (existsSync(hooks) && !statSync(hooks).isDirectory())
    throw new Failure("refused", `This repository's hooks are switched off: core.hooksPath is ${hooks}.`);
  // husky writes its `_` folder afresh at each install, and the user's hooks are beside it.
  const isHusky = basename(hooks) === "_" && (existsSync(join(hooks, "h")) || basename(dirname(hooks)) === ".husky");
  const hook = join(isHusky ? dirname(hooks) : hooks, "pre-commit");
  // husky's hook is edited in place, and a repository could make it a symlink to any file.
  const isInside = (path: string): boolean => relativeInside(repository, path) !== undefined;
  const leadsOutside = isHusky && isInside(hook) && !isInside(tryRealPath(hook) ?? hook);
  const remedy = "Call `dejabug guard check` from it yourself.";
  if (leadsOutside) throw new Failure("refused", `${hook} leads outside the repository. ${remedy}`);
  return { hook, launcher: join(ask("--git-common-dir"), LAUNCHER), isHusky };
}

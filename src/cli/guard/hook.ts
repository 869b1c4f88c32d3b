import { existsSync } from "node:fs";
import { lstat, mkdir, readdir, readFile, realpath, rename, rm, rmdir, stat, symlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { replaceFile } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { Failure } from "../../core/failure.ts";
import { singleQuote } from "../../core/text/shell.ts";
import { selfLaunch } from "../installation.ts";
import { type HookPaths, LAUNCHER } from "./paths.ts";

/** It does nothing in a clone where the guard was not installed. */
const CALL = `dejabug_guard="$(git rev-parse --git-common-dir)/${LAUNCHER}"; [ ! -f "$dejabug_guard" ] || sh "$dejabug_guard" || exit 1\n`;
const OWN_HOOK = `#!/bin/sh\n# Made by \`dejabug guard install\`.\n${CALL}`;
const ASIDE = ".before-dejabug";
const RUN_EARLIER_HOOK = `earlier="$(cd "$(dirname "$0")" && pwd -P)${ASIDE}/pre-commit"; [ ! -x "$earlier" ] || exec "$earlier" "$@"\n`;
const SHELL_LINE = /^#!.*[/ ](?:ba|da|k|z)?sh(?: .*)?\n/;
const MADE_FOLDER = "# The hooks folder was made for this.\n";

export async function installGuard({ hook, launcher, isHusky }: HookPaths): Promise<void> {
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
export async function uninstallGuard({ hook, launcher }: HookPaths): Promise<boolean> {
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
    await symlink(join("..", basename(aside).slice(0, -ASIDE.length), neighbour), join(aside, neighbour)).catch(
      () => {},
    );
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

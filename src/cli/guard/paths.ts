import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { Failure } from "../../core/failure.ts";
import { relativeInside, tryRealPath } from "../../relay/root.ts";

export const LAUNCHER = "dejabug-guard";

export interface HookPaths {
  hook: string;
  /** A script with this machine's path to Dejabug, so that a committed or shared hook needs no such path. */
  launcher: string;
  /** husky runs this file with sh, whatever its mode and first line. */
  isHusky: boolean;
}

export function findHookPaths(repository: string): HookPaths {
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
  if (isHusky && isInside(hook) && !isInside(tryRealPath(hook) ?? hook))
    throw new Failure(
      "refused",
      `${hook} leads outside the repository. Call \`dejabug guard check\` from it yourself.`,
    );
  return { hook, launcher: join(ask("--git-common-dir"), LAUNCHER), isHusky };
}

import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { type Root, relativeInside } from "../../root.ts";
import { buildEnvironment, type Command } from "../../run/command.ts";

const NAMES = [".venv", "venv"];
const PROGRAMS = process.platform === "win32" ? "Scripts" : "bin";

/** The command as it would run with the project's virtualenv activated, or unchanged when there is none. */
export async function activateVirtualenv(root: Root, command: Command): Promise<Command> {
  const { PATH, Path, VIRTUAL_ENV } = buildEnvironment(command);
  const virtualenv = findNearestVirtualenv(root, command.cwd) ?? VIRTUAL_ENV;
  if (!virtualenv || !isVirtualenv(virtualenv)) return command;
  const path = [join(virtualenv, PROGRAMS), PATH ?? Path].filter(Boolean).join(delimiter);
  return { ...command, env: { ...command.env, VIRTUAL_ENV: virtualenv, PATH: path } };
}

function findNearestVirtualenv(root: Root, cwd: string): string | undefined {
  const isInRoot = (folder: string): boolean =>
    (relativeInside(root.path, folder) ?? relativeInside(root.typedPath, folder)) !== undefined;
  for (let folder = cwd; isInRoot(folder) && folder !== dirname(folder); folder = dirname(folder)) {
    const found = NAMES.map((name) => join(folder, name)).find(isVirtualenv);
    if (found) return found;
  }
  return undefined;
}

function isVirtualenv(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

import { existsSync } from "node:fs";
import { cp, mkdir, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Failure } from "../../../../core/failure.ts";
import type { Command } from "../../../run/command.ts";
import { findOnPath } from "../../../run/command.ts";
import type { AdapterLaunch } from "../launch.ts";
import locateDebugpy from "./locate_debugpy.py";

interface Debugpy {
  /** The package's folder, which Python can run. */
  folder: string;
  /** What the program needs on its path for that, when the package is another Python's. */
  borrowedPath?: string;
}

export async function findDebugpy(interpreter: string, command: Command, launch: AdapterLaunch): Promise<Debugpy> {
  const locate = async (python: string): Promise<string | undefined> => {
    const printed = await launch.runBuildStep({ ...command, argv: [python, "-c", locateDebugpy] });
    const origin = printed.trim().split("\n").at(-1) ?? "";
    return existsSync(origin) ? dirname(origin) : undefined;
  };
  const own = await locate(interpreter);
  if (own) return isUnbundled(own) ? linkDebugpy(own, launch) : { folder: own };

  for (const otherPython of [...findOnPath("python3", command), ...findOnPath("python", command)]) {
    const lent = await locate(otherPython).catch(() => undefined);
    if (lent) return linkDebugpy(lent, launch);
  }
  throw createMissingDebugpyFailure(interpreter, "Debugging Python needs debugpy.");
}

export function createMissingDebugpyFailure(interpreter: string, why: string): Failure {
  return new Failure("unsupported", `${why}\nInstall it with: ${interpreter} -m pip install --upgrade debugpy`);
}

/** Debian installs pydevd and its one library apart, and links to them from debugpy. */
function isUnbundled(folder: string): boolean {
  return existsSync(join(folder, "..", "pydevd.py"));
}

/** Makes a folder that holds only debugpy, so that the other Python's packages stay off the program's path. */
async function linkDebugpy(lent: string, launch: AdapterLaunch): Promise<Debugpy> {
  const borrowedPath = join(launch.folder, "site-packages");
  const folder = join(borrowedPath, "debugpy");
  await mkdir(borrowedPath);
  if (isUnbundled(lent)) {
    // Child processes run pydevd.py, and Python puts the real folder of a linked script on the path.
    await cp(lent, folder, { recursive: true, dereference: true, preserveTimestamps: true });
    await symlink(join(lent, "..", "bytecode"), join(borrowedPath, "bytecode"), "junction");
  } else {
    await symlink(lent, folder, "junction");
  }
  return { folder, borrowedPath };
}

import { existsSync } from "node:fs";
import { copyFile, mkdir, readdir, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Failure } from "../../../../core/failure.ts";
import type { Command } from "../../../run/command.ts";
import type { Launch } from "../launch.ts";
import { onPath } from "../programs.ts";

/** Without importing it, and with no folder of the project's on the path. */
const LOCATE = `import sys
sys.path[:] = [entry for entry in sys.path if entry]
import importlib.util
spec = importlib.util.find_spec("debugpy")
print(spec.origin if spec and spec.origin else "")`;

/** Debian keeps pydevd, and the one library that it needs, beside debugpy and not inside it. */
const UNBUNDLED_PARTS = /^(?:debugpy|bytecode|_?pydevd?(?:_\w+|console)?(?:\.py)?)$/;

export interface Debugpy {
  /** The package's folder, which Python can run. */
  folder: string;
  /** What the program needs on its path for that, when the package is another Python's. */
  borrowedPath?: string;
}

export async function findDebugpy(interpreter: string, command: Command, launch: Launch): Promise<Debugpy> {
  const locate = async (python: string): Promise<string | undefined> => {
    const origin = (await launch.prepare({ ...command, argv: [python, "-c", LOCATE] })).trim();
    return existsSync(origin) ? dirname(origin) : undefined;
  };
  const own = await locate(interpreter);
  if (own) return { folder: own };

  for (const lender of [...onPath("python3", command), ...onPath("python", command)]) {
    const lent = await locate(lender).catch(() => undefined);
    if (lent) return borrow(dirname(lent), join(launch.folder, "site-packages"));
  }
  throw missingDebugpy(interpreter, "Debugging Python needs debugpy.");
}

export function missingDebugpy(interpreter: string, why: string): Failure {
  return new Failure("unsupported", `${why}\nInstall it with: ${interpreter} -m pip install --upgrade debugpy`);
}

/** A folder that holds the debugger alone, so that the lender's other packages stay out of the program. */
async function borrow(packages: string, borrowedPath: string): Promise<Debugpy> {
  await mkdir(borrowedPath);
  const names = await readdir(packages);
  for (const name of names.includes("pydevd.py") ? names.filter((each) => UNBUNDLED_PARTS.test(each)) : ["debugpy"]) {
    const [from, to] = [join(packages, name), join(borrowedPath, name)];
    // Child processes run pydevd.py, and Python puts the real folder of a linked script on the path.
    await (name.endsWith(".py") ? copyFile(from, to) : symlink(from, to, "junction"));
  }
  return { folder: join(borrowedPath, "debugpy"), borrowedPath };
}

import { join } from "node:path";
import { listValueReaderFiles, writeFiles } from "../python/agent.ts";
import type { AdapterLaunch } from "./adapter.ts";
import gdbHelper from "./native/gdb_helper.py";
import gdbScope from "./native/gdb_scope.py";
import pythonHelper from "./python/helper.py";
import patches from "./python/patches.py";
import questions from "./values/questions.py";

const PACKAGE = "_dejabug_helper";

/** The Python that runs inside debuggers. It is laid out as in the source, so that its imports hold in both. */
const FILES = {
  ...listValueReaderFiles("python/agent"),
  "dap/native/gdb_helper.py": gdbHelper,
  "dap/native/gdb_scope.py": gdbScope,
  "dap/python/helper.py": pythonHelper,
  "dap/python/patches.py": patches,
  "dap/values/questions.py": questions,
};

export const DEBUGPY_HELPER = `${PACKAGE}.dap.python.helper`;
export const GDB_HELPER = `${PACKAGE}.dap.native.gdb_helper`;

/**
 * Gives the Python that imports `module` and calls its `install` with `words`. The package is never looked for
 * on `sys.path`, so the project's path stays as it is, and none of its modules can stand in for ours.
 */
export async function writeHelper(launch: AdapterLaunch, module: string, words: string[] = []): Promise<string> {
  const folder = join(launch.folder, "helper");
  await writeFiles(folder, FILES);
  return `import importlib, sys, types
sys.modules.setdefault("${PACKAGE}", types.ModuleType("${PACKAGE}")).__path__ = [${JSON.stringify(folder)}]
importlib.import_module("${module}").install(*${JSON.stringify(words)})
`;
}

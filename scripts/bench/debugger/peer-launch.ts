import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** A command, in the terms of the peer's `create_debug_session` and `start_debugging`. */
export interface Launch {
  language: string;
  scriptPath: string;
  args?: string[];
  dapLaunchArgs?: Record<string, unknown>;
}

/** The peer stays with the process that it starts, so each test runner is told to start no other. */
const IN_ONE_PROCESS: Record<string, string[]> = {
  jest: ["--runInBand"],
  vitest: ["--pool=threads", "--no-file-parallelism"],
};

function node(root: string, script: string, args: string[], runtimeArgs: string[] = []): Launch {
  return {
    language: "javascript",
    scriptPath: realpathSync(join(root, script)),
    args,
    dapLaunchArgs: {
      runtimeExecutable: process.execPath,
      runtimeArgs,
      sourceMaps: true,
      outFiles: [join(root, "**/*.js"), "!**/node_modules/**"],
      autoAttachChildProcesses: true,
    },
  };
}

/** The peer takes a program and not a command line, so this does the translating that an agent would. */
export function launchOf(command: string, root: string): Launch {
  const [program = "", ...words] = command.split(" ").filter((word) => word !== "--no-install");
  const [first = "", second = "", ...others] = words;
  const rest = words.slice(1);
  switch (program) {
    case "npm":
      return launchOf(JSON.parse(readFileSync(join(root, "package.json"), "utf8")).scripts[second || first], root);
    case "npx":
      if (first === "tsx") return node(root, second, others, ["--import", "tsx"]);
      return node(root, `node_modules/.bin/${first}`, [...rest, ...(IN_ONE_PROCESS[first] ?? [])]);
    case "node":
      // A test file that is run directly runs its tests in that process.
      return first === "--test" ? node(root, second, others) : node(root, first, rest);
    case "python3":
      if (first !== "-m") return { language: "python", scriptPath: join(root, first), args: rest };
      return { language: "python", scriptPath: moduleRunner(root, second), args: others };
    case "go":
      return { language: "go", scriptPath: root, dapLaunchArgs: { mode: first === "test" ? "test" : "debug" } };
    case "cargo":
      return { language: "rust", scriptPath: join(root, "src/main.rs") };
    default:
      return { language: "cpp", scriptPath: join(root, program), args: words };
  }
}

/** The peer always sends debugpy a `program`, which rules out `module`. This file does what `-m` does. */
function moduleRunner(root: string, module: string): string {
  const path = join(root, `run_${module}.py`);
  writeFileSync(path, `import runpy\nrunpy.run_module("${module}", run_name="__main__", alter_sys=True)\n`);
  return path;
}

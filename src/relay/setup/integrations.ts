import { existsSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { besideConfig } from "../../client/config-path.ts";
import { findBrowser, findLighthouse, listUserPathFolders } from "../browser/find.ts";
import { findDelve } from "../debug/dap/go/delve.ts";
import { findLldb } from "../debug/dap/native/lldb.ts";
import { findGdb } from "../debug/dap/native/start-gdb.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { findMachinePython } from "../syntax/python/interpreter.ts";

export interface Tool {
  name: string;
  enables: string;
  /** Its version, or its program's name. It may throw a Failure instead of giving nothing. */
  find(root: Root): Promise<string | undefined>;
  /** An argv if the relay can run the installer itself, or else a command for the user to type. */
  install: Command["argv"] | string;
}

/** What we install goes here. It is also where installers run, so that no file of a project can configure them. */
export const toolsFolder = (): string => besideConfig("tools");

/** With no folder of the project's on its PATH, since finding a tool may run it. */
export function buildToolCommand(root: Root, argv: Command["argv"] = ["true"]): Command {
  return { argv, cwd: toolsFolder(), env: { PATH: listUserPathFolders(root.path).join(delimiter) } };
}

const byPlatform = (commands: Partial<Record<NodeJS.Platform, string>> & { linux: string }): string =>
  commands[process.platform] ?? commands.linux;

/** Later versions need Node 22. */
const LIGHTHOUSE = Number.parseInt(process.versions.node, 10) < 22 ? "lighthouse@12.2.3" : "lighthouse@13";

export const INTEGRATIONS: Tool[] = [
  {
    name: "node",
    enables: "probing and stepping JavaScript and TypeScript",
    find: async () => "built in",
    install: "",
  },
  {
    name: "debugpy",
    enables: "stepping Python, which probes do without; a virtualenv's own copy also serves",
    async find(root) {
      const { sitePackages = [] } = (await findMachinePython(root)) ?? {};
      return sitePackages.some((folder) => existsSync(join(folder, "debugpy"))) ? "debugpy" : undefined;
    },
    install: "python3 -m pip install debugpy",
  },
  {
    name: "delve",
    enables: "probing and stepping Go",
    find: async (root) => basename(findDelve(buildToolCommand(root))),
    install: ["go", "install", "github.com/go-delve/delve/cmd/dlv@latest"],
  },
  {
    name: "gdb or lldb",
    enables: "probing and stepping C, C++ and Rust",
    async find(root) {
      const gdb = await findGdb(buildToolCommand(root));
      return gdb ? `gdb ${gdb.version}` : basename(await findLldb(buildToolCommand(root)));
    },
    install: byPlatform({
      linux: "sudo apt install lldb",
      darwin: "xcode-select --install",
      win32: "winget install LLVM.LLVM",
    }),
  },
  {
    name: "chrome",
    enables: "debug_visual and debug_perf",
    find: async (root) => basename(findBrowser(root.path) ?? "") || undefined,
    install: byPlatform({
      linux: "sudo apt install chromium",
      darwin: "brew install --cask google-chrome",
      win32: "winget install Google.Chrome",
    }),
  },
  {
    name: "lighthouse",
    enables: "Speed Index in debug_perf; without it the browser measures itself",
    find: async (root) => findLighthouse(root.path)?.version,
    install: ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", LIGHTHOUSE],
  },
];

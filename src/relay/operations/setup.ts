import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, delimiter, join } from "node:path";
import { besideConfig } from "../../client/config-path.ts";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import type { Integration } from "../../core/protocol/setup.ts";
import { redactCredentials } from "../../core/redaction/redact.ts";
import { VERSION } from "../../core/version.ts";
import { findBrowser, findLighthouse, listUserPathFolders } from "../browser/find.ts";
import { findDelve } from "../debug/dap/go/delve.ts";
import { findGdb } from "../debug/dap/native/gdb.ts";
import { findLldb } from "../debug/dap/native/lldb.ts";
import { quoteWords } from "../grants/command-line.ts";
import { execute } from "../proof/execute.ts";
import type { Root } from "../root.ts";
import { type Command, findOnPath } from "../run/command.ts";
import { findMachinePython } from "../syntax/python/interpreter.ts";
import { type Operation, PENDING } from "./operation.ts";

interface Tool {
  name: string;
  enables: string;
  /** Its version, or its program's name. It may throw a Failure instead of giving nothing. */
  find(root: Root): Promise<string | undefined>;
  /** An argv if the relay can run the installer itself, or else a command for the user to type. */
  install: Command["argv"] | string;
}

/** What we install goes here. It is also where installers run, so that no file of a project can configure them. */
const toolsFolder = (): string => besideConfig("tools");

const byPlatform = (commands: Partial<Record<NodeJS.Platform, string>> & { linux: string }): string =>
  commands[process.platform] ?? commands.linux;

/** Later versions need Node 22. */
const LIGHTHOUSE = Number.parseInt(process.versions.node, 10) < 22 ? "lighthouse@12.2.3" : "lighthouse@13";

const INTEGRATIONS: Tool[] = [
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

const INSTALL_MS = 10 * 60_000;
const TAIL_CHARS = 1_000;

export const describeSetup: Operation<"describe_setup"> = async ({ root, grants }) => ({
  output: {
    version: VERSION,
    grants: await grants.list(),
    integrations: await Promise.all(INTEGRATIONS.map((tool) => describeTool(tool, root))),
  },
  did: "listed its grants, debuggers and browser",
});

export const describeRelay: Operation<"describe_relay"> = async ({ grants, history }) => {
  const allowed = await grants.list();
  const run = allowed.run.map((text) => redactCredentials(text));
  const output = { grants: { ...allowed, run }, history: history.list() };
  return { output, did: "listed its grants and what it has done, for the dashboard" };
};

export const installIntegration: Operation<"install_integration"> = async (checkout, { name, waitMs }) => {
  const { root, grants, installs } = checkout;
  const tool = INTEGRATIONS.find((each) => each.name.split(" or ").includes(name) || each.name === name);
  if (!tool) {
    const names = INTEGRATIONS.map((each) => each.name).join(", ");
    throw new Failure("not_found", `There is no such integration. They are: ${names}.`);
  }
  const { report } = await installs.wait(tool.name, waitMs, async () => {
    const { available, autoInstallable, install: typed = "" } = await describeTool(tool, root);
    if (available) return async () => ({ success: true, message: `${tool.name} is installed already.` });
    if (!autoInstallable || typeof tool.install === "string")
      throw new Failure("unsupported", `The relay cannot install ${tool.name}. The user can, with: ${typed}`);
    const command = buildToolCommand(root, tool.install);
    await grants.permitInstall(command, typed);
    await mkdir(command.cwd, { recursive: true, mode: 0o700 });
    return async ({ signal }) => {
      checkout.report(`running ${typed}`);
      const { output } = await execute(command, { timeoutMs: INSTALL_MS, signal });
      const { available, found } = await describeTool(tool, root);
      const message = available ? `Installed ${tool.name} (${found}).` : output.tail(TAIL_CHARS);
      return { success: available, message };
    };
  });
  return { output: report ?? PENDING, did: `reported on installing ${tool.name}` };
};

async function describeTool({ name, enables, find, install }: Tool, root: Root): Promise<Integration> {
  const found = await find(root).catch(ignoreFailure);
  if (found) return { name, available: true, enables, found };
  if (typeof install === "string") return { name, available: false, enables, install };
  const typed = install.map((word) => quoteWords(word === "." ? toolsFolder() : word)).join(" ");
  // On Windows npm is a batch file, which is not looked for.
  const hasInstaller = process.platform === "win32" || findOnPath(install[0], buildToolCommand(root)).length > 0;
  return { name, available: false, enables, install: typed, autoInstallable: hasInstaller };
}

/** With no folder of the project's on its PATH, since finding a tool may run it. */
function buildToolCommand(root: Root, argv: Command["argv"] = ["true"]): Command {
  return { argv, cwd: toolsFolder(), env: { PATH: listUserPathFolders(root.path).join(delimiter) } };
}

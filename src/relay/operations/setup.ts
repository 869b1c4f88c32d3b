import { mkdir } from "node:fs/promises";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import type { Integration } from "../../core/protocol/setup.ts";
import { redactCredentials } from "../../core/redaction/redact.ts";
import { VERSION } from "../../core/version.ts";
import { quoteWords } from "../grants/command-line.ts";
import { execute } from "../proof/execute.ts";
import type { Root } from "../root.ts";
import { findOnPath } from "../run/programs.ts";
import { buildToolCommand, INTEGRATIONS, type Tool, toolsFolder } from "../setup/integrations.ts";
import type { Operation } from "./operation.ts";
import { PENDING } from "./operation.ts";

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

export const describeRelay: Operation<"describe_relay"> = async ({ grants, history }) => {
  const allowed = await grants.list();
  const run = allowed.run.map((text) => redactCredentials(text));
  return {
    output: { grants: { ...allowed, run }, history: history.list() },
    did: "listed its grants and what it has done, for the dashboard",
  };
};

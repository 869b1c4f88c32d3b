import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, inject, onTestFinished } from "vitest";
import { CLEAN_ENV, REPOSITORY, runCli } from "../support/cli.ts";
import { scratch } from "../support/projects.ts";

export const REVISIONS = ["2026-07-28", "2025-11-25"];

/** A developer's machine, with a config of its own and perhaps a key in the environment. */
export function machine(key?: string, origin = inject("gateway").url) {
  const home = scratch();
  const config = join(home, "config.json");
  const env = {
    HOME: home,
    DEJABUG_CONFIG_PATH: config,
    DEJABUG_API_BASE: origin,
    ...(key && { DEJABUG_API_KEY: key }),
  };

  /** A local MCP client that has started the bridge in `cwd`. */
  async function agent(cwd: string, { args = ["mcp"], revision = REVISIONS[0], roots = undefined } = {}) {
    const versionNegotiation = revision === REVISIONS[0] ? { mode: { pin: revision } } : undefined;
    const client = new Client(
      { name: "test", version: "1" },
      { versionNegotiation, capabilities: roots && { roots: {} } },
    );
    if (roots)
      client.setRequestHandler("roots/list", () => ({
        roots: roots.map((root) => ({ uri: pathToFileURL(root).href })),
      }));
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [join(REPOSITORY, "dist/cli.js"), ...args],
      cwd,
      env: { ...CLEAN_ENV, ...env },
      stderr: "ignore",
    });
    await client.connect(transport);
    onTestFinished(() => client.close());

    const answered = (isError: boolean) => async (name: string, args: object) => {
      const result = await client.callTool({ name, arguments: args });
      expect(Boolean(result.isError), result.content[0].text).toBe(isError);
      return isError ? result.structuredContent.error : result.structuredContent;
    };
    return { client, call: answered(false), fail: answered(true) };
  }

  return { home, config, env, agent, run: (cwd: string, ...args: string[]) => runCli(args, { cwd, env }) };
}

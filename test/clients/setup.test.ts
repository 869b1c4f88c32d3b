import { expect, inject, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { trace, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { geminiCli } from "./gemini-cli.ts";

async function runSetup({ home, cwd }, id: string) {
  const dev = await newUser();
  const env = { HOME: home };
  for (const name of ["DEJABUG_CONFIG_PATH", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"]) env[name] = "";
  const args = ["setup", inject("gateway").url, "--key", dev.key, `--client=${id}`, "--yes", "--json"];
  const { code, stdout, stderr } = await runCli(args, { cwd, env });
  expect(code, stdout + stderr).toBe(0);
  return { dev, project: JSON.parse(stdout).proof.project };
}

test.for([
  ["claude-code", claudeCode],
  ["gemini-cli", geminiCli],
])("%s connects through the entry that setup wrote", async ([id, setUpClient], context) => {
  const client = setUpClient(context);
  // As after a yes to its first question. Until then, `claude mcp list` starts no local server.
  write(client.home, {
    ".claude.json": JSON.stringify({ projects: { [client.cwd]: { hasTrustDialogAccepted: true } } }),
  });
  await runSetup(client, id);
  expect(await client.succeed(["mcp", "list"])).toMatch(/dejabug: .*cli\.js mcp.* Connected/);
});

test.for([
  ["claude-code", claudeCode],
  ["codex", codex],
])("%s gives its model a stored fix through it", async ([id, setUpClient], context) => {
  const client = setUpClient(context);
  const { dev, project } = await runSetup(client, id);
  const fix = unique("Guard the coupon");
  await dev.teach(trace(), fix, { project });
  expect(await client.callTool("lookup_error", { errorText: trace() })).toContain(fix);
});

import { expect, test } from "vitest";
import { trace, write } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { geminiCli } from "./gemini-cli.ts";
import { runSetup } from "./run-setup.ts";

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

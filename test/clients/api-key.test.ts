import { expect, inject, test } from "vitest";
import { trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { geminiCli } from "./gemini-cli.ts";

const MCP_URL = `${inject("gateway").url}/mcp`;

test.for([
  ["Claude Code", claudeCode],
  ["Codex", codex],
])("%s gives its model a stored fix", async ([, setUpClient], context) => {
  const client = setUpClient(context);
  const dev = await newUser();
  const fix = unique("Guard the coupon");
  await dev.teach(trace(), fix);

  await client.addServer(MCP_URL, dev.key);
  const received = await client.callTool("lookup_error", { errorText: trace() });

  expect(received).toContain(fix);
  expect(JSON.parse(received)).toEqual(await dev.lookup(trace()));
});

test("Gemini CLI connects", async (context) => {
  const gemini = geminiCli(context);
  await gemini.addServer(MCP_URL, (await newUser()).key);
  expect(await gemini.succeed(["mcp", "list"])).toContain(`dejabug: ${MCP_URL} (http) - Connected`);
});

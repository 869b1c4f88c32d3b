import { expect, inject } from "vitest";
import { runCli } from "../support/cli.ts";
import { newUser } from "../support/users.ts";

export async function runSetup({ home, cwd }, id: string, ...flags: string[]) {
  const dev = await newUser();
  const env = { HOME: home };
  for (const name of ["DEJABUG_CONFIG_PATH", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"]) env[name] = "";
  const args = ["setup", inject("gateway").url, "--key", dev.key, `--client=${id}`, "--yes", "--json", ...flags];
  const { code, stdout, stderr } = await runCli(args, { cwd, env });
  expect(code, stdout + stderr).toBe(0);
  return { dev, project: JSON.parse(stdout).proof.project };
}

import type { TestContext } from "vitest";
import { setUp } from "../support/pinned-programs.ts";
import { write } from "../support/projects.ts";

const PROGRAM = {
  script: "@google/gemini-cli/bundle/gemini.js",
  // In a folder that it does not trust, Gemini CLI connects to no server.
  env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
};

const SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

export function geminiCli(context: TestContext) {
  const program = setUp(PROGRAM, context);
  write(program.home, { ".gemini/settings.json": JSON.stringify(SETTINGS) });

  return {
    ...program,

    addServer(url: string, key: string) {
      const header = ["--header", `Authorization: Bearer ${key}`];
      return program.succeed(["mcp", "add", "--scope", "user", "--transport", "http", "dejabug", url, ...header]);
    },
  };
}

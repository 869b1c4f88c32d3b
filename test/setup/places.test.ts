import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { getSystemFolders } from "../../src/cli/clients/client.ts";
import { CLIENTS } from "../../src/cli/clients/index.ts";
import { findTestCommand } from "../../src/cli/setup/test-command.ts";
import { scratch, write } from "../support/projects.ts";

const filesOn = (...machine) =>
  Object.fromEntries(
    CLIENTS.map(({ id, places }) => [id, places(getSystemFolders(...machine)).map(({ file }) => file)]),
  );

test("Linux, with every folder moved", () => {
  const env = { XDG_CONFIG_HOME: "/x", CLAUDE_CONFIG_DIR: "/claude", CODEX_HOME: "/codex", GEMINI_CLI_HOME: "/g" };
  expect(filesOn("linux", env, "/h")).toMatchObject({
    "claude-code": ["/claude/.claude.json"],
    "claude-desktop": ["/x/Claude/claude_desktop_config.json"],
    windsurf: ["/h/.codeium/windsurf/mcp_config.json", "/x/devin/mcp_config.json"],
    zed: ["/x/zed/settings.json"],
    "gemini-cli": ["/g/.gemini/settings.json"],
    vscode: ["/x/Code/User/mcp.json", "/x/Code - Insiders/User/mcp.json"],
    codex: ["/codex/config.toml"],
  });
});

test("macOS", () => {
  const support = "/Users/a/Library/Application Support";
  expect(filesOn("darwin", { CODEX_HOME: "" }, "/Users/a")).toEqual({
    "claude-code": ["/Users/a/.claude.json"],
    "claude-desktop": [`${support}/Claude/claude_desktop_config.json`],
    cursor: ["/Users/a/.cursor/mcp.json"],
    windsurf: ["/Users/a/.codeium/windsurf/mcp_config.json", "/Users/a/.config/devin/mcp_config.json"],
    zed: ["/Users/a/.config/zed/settings.json"],
    "gemini-cli": ["/Users/a/.gemini/settings.json"],
    cline: [
      "/Users/a/.cline/data/settings/cline_mcp_settings.json",
      `${support}/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json`,
    ],
    vscode: [`${support}/Code/User/mcp.json`, `${support}/Code - Insiders/User/mcp.json`],
    codex: ["/Users/a/.codex/config.toml"],
  });
});

test("Windows", () => {
  expect(filesOn("win32", { APPDATA: "R:\\", LOCALAPPDATA: "L:\\" }, "C:\\Users\\a")).toMatchObject({
    "claude-code": ["C:\\Users\\a\\.claude.json"],
    "claude-desktop": [
      "R:\\Claude\\claude_desktop_config.json",
      "L:\\Packages\\Claude_pzs8sxrjxfjjc\\LocalCache\\Roaming\\Claude\\claude_desktop_config.json",
    ],
    cursor: ["C:\\Users\\a\\.cursor\\mcp.json"],
    zed: ["R:\\Zed\\settings.json"],
    vscode: ["R:\\Code\\User\\mcp.json", "R:\\Code - Insiders\\User\\mcp.json"],
    codex: ["C:\\Users\\a\\.codex\\config.toml"],
  });
  expect(filesOn("win32", {}, "C:\\a").zed).toEqual(["C:\\a\\AppData\\Roaming\\Zed\\settings.json"]);
});

const manifest = (test: string, more = {}) => ({
  "package.json": `\ufeff${JSON.stringify({ scripts: { test }, ...more })}`,
});

afterEach(() => vi.unstubAllEnvs());

const PYTEST = { "pyproject.toml": "[tool.pytest.ini_options]" };
const WORKS = "#!/bin/sh\n";
const FAILS = "#!/bin/sh\nexit 1\n";
const programs = (...names: string[]) => Object.fromEntries(names.map((name) => [name, WORKS]));

function withPrograms(files: Record<string, string>) {
  const folder = write(scratch(), files);
  for (const [name, text] of Object.entries(files)) if (text.startsWith("#!")) chmodSync(join(folder, name), 0o755);
  return folder;
}

test.each([
  ["npm test", manifest("vitest"), programs("npm", "pnpm")],
  ["pnpm test", { ...manifest("vitest"), "pnpm-lock.yaml": "" }, programs("npm", "pnpm")],
  ["npm test", { ...manifest("vitest"), "pnpm-lock.yaml": "" }, programs("npm")],
  ["yarn test", manifest("jest", { packageManager: "yarn@4.1.0" }), programs("npm", "yarn")],
  [undefined, { ...manifest("jest"), "yarn.lock": "", ".pnp.cjs": "" }, programs("npm")],
  ["bun run test", { ...manifest("vitest"), "bun.lock": "" }, programs("npm", "bun")],
  ["pytest", PYTEST, programs("pytest", "python3")],
  ["python3 -m pytest", PYTEST, programs("python3", "python")],
  ["python -m pytest", PYTEST, { pytest: FAILS, python3: FAILS, python: WORKS }],
  [undefined, PYTEST, { python3: FAILS }],
  [
    ".venv/bin/python -m pytest",
    { ...PYTEST, ".venv/bin/pytest": FAILS, ".venv/bin/python": FAILS },
    programs("pytest"),
  ],
  ["uv run pytest", { "conftest.py": "", "uv.lock": "" }, programs("uv", "pytest")],
  ["pytest", { "conftest.py": "", "uv.lock": "" }, programs("pytest")],
  ["go test ./...", { "go.mod": "", "package.json": "{" }, programs("go")],
  ["cargo test", { "Cargo.toml": "" }, programs("cargo")],
  ["./gradlew test", { gradlew: WORKS }, {}],
  ["make test", { "go.mod": "", Makefile: "all:\ntest: all\n" }, programs("make")],
  [undefined, manifest('echo "Error: no test specified" && exit 1'), programs("npm")],
])("the test command is %s", async (command, files, installed) => {
  vi.stubEnv("PATH", withPrograms(installed));
  expect(await findTestCommand(withPrograms(files))).toBe(command);
});

test("an active virtualenv's pytest is offered by name, and is not run before the user agrees", async () => {
  const project = withPrograms({ ...PYTEST, "env/bin/pytest": FAILS });
  vi.stubEnv("PATH", join(project, "env/bin"));
  expect(await findTestCommand(project)).toBe("pytest");
});

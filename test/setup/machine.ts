import { spawn } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { expect, onTestFinished } from "vitest";
import { decodeText } from "../../src/core/text/decode.ts";
import { singleQuote } from "../../src/core/text/shell.ts";
import { REPOSITORY, watch } from "../support/cli.ts";
import { repository, SHOP, scratch, write } from "../support/projects.ts";

export const CLI = join(REPOSITORY, "dist/cli.js");
export const LAUNCH = { command: process.execPath, args: [CLI, "mcp"] };

export const CLINE = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json";

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

/** All nine clients, as people and programs leave them. */
const MESSY = {
  ".claude.json": JSON.stringify(
    { numStartups: 41, projects: { "/srv/old": { allowedTools: [], mcpServers: {} } }, userID: "é" },
    null,
    2,
  ),
  ".claude/settings.json": `{
    "permissions": { "allow": ["Bash(npm test)"] },
    "hooks": {
        "PostToolUse": [
            { "matcher": "Edit", "hooks": [{ "type": "command", "command": "node /opt/linter/dist/cli.js hook" }] }
        ],
        "PostToolUseFailure": [ ]
    }
}
`,
  ".config/Claude/claude_desktop_config.json": utf16('{\r\n  "globalShortcut": "",\r\n  "mcpServers": {}\r\n}\r\n'),
  "dotfiles/cursor.json": '{"mcpServers":{"github":{"url":"https://example.com/mcp"}}}',
  ".config/zed/settings.json": `// Zed settings
{
\t"theme": "One Dark", // for the evening
\t/* "vim_mode": true, */
\t"context_servers": {
\t\t"pg": { "command": "pg-mcp", "args": [] }, // read only
\t},
}
`,
  ".gemini/settings.json": '\ufeff{\r\n    "theme": "GitHub" // mine\r\n}',
  [CLINE]: '{\n  "mcpServers": {\n    \n  }\n}',
  ".codex/config.toml": `# my settings
model = "gpt"
developer_instructions = """
[mcp_servers.dejabug]
is only text here
"""

[mcp_servers.docs]   # the team's
command = "docs-mcp"
args = [
  "--port", # see the wiki
  "1",
]`,
};

/** A developer's machine: a home of its own, and none of this process's settings. */
export function machine(files = {}, { projectFiles = {}, env: own = {} } = {}) {
  const home = write(scratch(), files);
  const project = repository({ files: { ...SHOP, ...projectFiles } });

  function launch([file, ...args]: string[], { env = {}, cwd = project } = {}) {
    const child = spawn(file, args, { cwd, env: { PATH: process.env.PATH, HOME: home, ...own, ...env } });
    onTestFinished(() => void child.kill("SIGKILL"));
    return watch(child);
  }
  const start = (args: string[], options = {}) => launch([process.execPath, CLI, ...args], options);
  const run = (args: string[], options = {}) => start(args, options).ended;

  return {
    home,
    project,
    start,
    run,
    read: (path: string) => decodeText(readFileSync(join(home, path))),
    settings: (path: string) => parse(decodeText(readFileSync(join(home, path)))),
    async succeed(args: string[], options = {}) {
      const { code, stdout, stderr } = await run(args, options);
      expect(code, stdout + stderr).toBe(0);
      return stdout;
    },
    json: async (args: string[], options = {}) => JSON.parse((await run([...args, "--json"], options)).stdout),
    startInTerminal(args: string[]) {
      const line = `stty cols 200 rows 50; exec ${[process.execPath, CLI, ...args].map(singleQuote).join(" ")}`;
      return launch(["script", "--quiet", "--return", "--command", line, "/dev/null"], { env: { NO_COLOR: "1" } });
    },
  };
}

export function messyMachine(options = {}) {
  const dev = machine(MESSY, options);
  for (const folder of [".cursor", ".codeium/windsurf"]) mkdirSync(join(dev.home, folder), { recursive: true });
  symlinkSync("../dotfiles/cursor.json", join(dev.home, ".cursor/mcp.json"));
  symlinkSync("../../dotfiles/not-yet/windsurf.json", join(dev.home, ".codeium/windsurf/mcp_config.json"));
  chmodSync(join(dev.home, ".claude.json"), 0o600);
  chmodSync(join(dev.home, ".gemini/settings.json"), 0o664);
  return dev;
}

/** Every file, link and folder, with its mode and bytes. */
export function snapshot(folder: string, ignored = /^\.git\b/) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => !ignored.test(path));
  return Object.fromEntries(
    paths.map((path) => {
      const [full, stats] = [join(folder, path), lstatSync(join(folder, path))];
      if (stats.isSymbolicLink()) return [path, `-> ${readlinkSync(full)}`];
      return [path, stats.isFile() ? `${stats.mode.toString(8)} ${readFileSync(full, "latin1")}` : "folder"];
    }),
  );
}

export const OURS = /^\.dejabug\b|\.dejabug-backup-/;

import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { write } from "../support/projects.ts";
import { CLI, LAUNCH, machine, messyMachine, OURS, snapshot } from "./machine.ts";

const servers = (mcpServers: object) => JSON.stringify({ mcpServers }, null, 2);

test("--list and --dry-run write nothing, and a backup is as it was and no more open", async () => {
  const dev = messyMachine();
  const before = snapshot(dev.home);
  const { clients } = await dev.json(["install", "--list"]);
  expect(clients.map(({ found, entry }) => [found, entry])).toEqual(Array(9).fill([true, "none"]));
  expect((await dev.succeed(["install", "--dry-run"])).match(/would add/g)).toHaveLength(9);
  expect(snapshot(dev.home)).toEqual(before);

  const original = readFileSync(join(dev.home, ".gemini/settings.json"));
  const [{ backup }] = (await dev.json(["install", "--client=gemini-cli"])).changes;
  expect(backup).toMatch(/\.gemini\/settings\.json\.dejabug-backup-\d{8}T\d{9}Z$/);
  expect([readFileSync(backup), statSync(backup).mode & 0o777]).toEqual([original, 0o600]);
  expect(await dev.succeed(["install", "--list"])).toMatch(/gemini-cli +Gemini CLI +yes +installed/);
});

test("in an empty home, --all makes nine configs and --remove leaves nothing", async () => {
  const dev = machine();
  expect(await dev.run(["install"])).toMatchObject({ code: 1, stdout: expect.stringContaining("No client was found") });
  expect((await dev.run(["install", "--client=curser"])).stderr).toContain("Choose from claude-code");
  expect((await dev.json(["install", "--all"])).changes.map(({ status }) => status)).toEqual(Array(9).fill("added"));
  await dev.succeed(["install", "--remove"]);
  expect(snapshot(dev.home, OURS)).toEqual({});
});

test("uninstall keeps what was edited in between", async () => {
  const dev = machine({ ".cursor/mcp.json": '{\n  "a": 1\n}\n', ".gemini/.env": "", ".codex/config.toml": "a = 1\n" });
  await dev.succeed(["install"]);
  const gemini = dev.settings(".gemini/settings.json");
  write(dev.home, {
    ".cursor/mcp.json": dev.read(".cursor/mcp.json").replace('"a": 1', '"a": 2'),
    ".gemini/settings.json": servers({ ...gemini.mcpServers, other: {} }),
    ".codex/config.toml": `${dev.read(".codex/config.toml")}\n# trusted\n[projects.x]\nb = 2\n`,
  });

  await dev.succeed(["uninstall"]);
  expect(dev.read(".cursor/mcp.json")).toBe('{\n  "a": 2\n}\n');
  expect(dev.read(".gemini/settings.json")).toBe(servers({ other: {} }));
  expect(dev.read(".codex/config.toml")).toBe("a = 1\n\n# trusted\n[projects.x]\nb = 2\n");
});

test("a stale entry is pointed here, and keeps the user's additions", async () => {
  const extra = ["--allow-run", "npm test"];
  const dev = machine({
    ".cursor/mcp.json": servers({ dejabug: { command: "old", args: ["mcp", ...extra], env: { A: "1" }, timeout: 9 } }),
    ".config/zed/settings.json": '{"context_servers":{"dejabug":{"command":{"path":"old","env":{"A":"1"}}}}}',
    ".codex/config.toml": '[mcp_servers.dejabug]\ncommand = "old" # mine\ntool_timeout_sec = 90\n',
  });
  const DEJABUG_CONFIG_PATH = join(dev.project, "own.json");
  await dev.succeed(["install"], { env: { DEJABUG_CONFIG_PATH: "own.json" } });

  const env = { A: "1", DEJABUG_CONFIG_PATH };
  expect(dev.settings(".cursor/mcp.json").mcpServers.dejabug).toEqual({
    ...LAUNCH,
    args: [CLI, "mcp", ...extra],
    env,
    timeout: 9,
  });
  expect(dev.settings(".config/zed/settings.json").context_servers.dejabug).toEqual({ ...LAUNCH, env });
  const { dejabug } = parseToml(dev.read(".codex/config.toml")).mcp_servers;
  expect(dejabug).toEqual({ ...LAUNCH, env: { DEJABUG_CONFIG_PATH }, tool_timeout_sec: 90 });
});

test("an entry that is a URL is the user's, and both commands say so", async () => {
  const text = servers({ dejabug: { url: "https://bugs.example.com/mcp" } });
  const dev = machine({ ".cursor/mcp.json": text });
  for (const command of ["install", "uninstall"]) {
    expect(await dev.succeed([command])).toContain("a URL that you added");
    expect(dev.read(".cursor/mcp.json")).toBe(text);
  }
});

test("uninstall takes out Claude Code's entries for single folders", async () => {
  const projects = { "/a": { mcpServers: { dejabug: LAUNCH, other: LAUNCH } }, "/b": null };
  const dev = machine({ ".claude.json": JSON.stringify({ projects }) });
  await dev.succeed(["uninstall"]);
  expect(dev.settings(".claude.json")).toEqual({ projects: { "/a": { mcpServers: { other: LAUNCH } }, "/b": null } });
});

test.each([
  [".cursor/mcp.json", '{\n"secret-value" "a"}', "not valid JSON: ColonExpected on line 2"],
  [".cursor/mcp.json", "[]", "does not have the shape"],
  [".cursor/mcp.json", '{"mcpServers": []}', "Its mcpServers does not have the shape"],
  [".cursor/mcp.json", '{"mcpServers": {"dejabug": "x"}}', "Its mcpServers.dejabug does not"],
  [".cursor/mcp.json/inside", "", "not a file"],
  [".codex/config.toml", 'a = 1\nb = "secret-value', "not valid TOML: see line 2"],
  [".codex/config.toml", "mcp_servers = { a = {} }", "inline table"],
])("%s as %j is left alone, with the block to paste", async (path, text, reason) => {
  const dev = machine({ [path]: text, ".gemini/.env": "" });
  const { code, stdout } = await dev.run(["install"]);
  expect([code, dev.read(path)]).toEqual([1, text]);
  for (const part of [reason, JSON.stringify(CLI), "Restart Gemini CLI."]) expect(stdout).toContain(part);
  expect(stdout).not.toContain("secret-value");
  expect(readdirSync(join(dev.home, path.split("/")[0]))).toHaveLength(1);
});

test("a read-only config is left alone", async () => {
  const dev = machine({ ".cursor/mcp.json": "{}" });
  chmodSync(join(dev.home, ".cursor/mcp.json"), 0o444);
  expect((await dev.run(["install"])).stdout).toContain("It is read-only.");
  expect([dev.read(".cursor/mcp.json"), existsSync(join(dev.home, ".dejabug"))]).toEqual(["{}", false]);
});

test.each([
  ["UTF-16 BE", (text) => Buffer.from(text, "utf16le").swap16()],
  ["Windows-1252", (text) => Buffer.from(text, "latin1")],
])("a config in %s stays in it", async (_, encode) => {
  const dev = machine({ ".cursor/mcp.json": encode('{"name": "café"}') });
  await dev.succeed(["install"]);
  expect(dev.settings(".cursor/mcp.json").mcpServers.dejabug).toMatchObject(LAUNCH);
  expect(readFileSync(join(dev.home, ".cursor/mcp.json"))).toEqual(encode(dev.read(".cursor/mcp.json")));
});

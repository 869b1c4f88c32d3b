import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { expect, inject, test } from "vitest";
import { RULE } from "../../src/cli/setup/guidance.ts";
import { REPOSITORY } from "../support/cli.ts";
import { needs } from "../support/programs.ts";
import { write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";
import { CLINE, LAUNCH, machine, messyMachine, OURS, snapshot } from "./machine.ts";

const { url } = inject("gateway");
const TESTED = { projectFiles: { "package.json": '{"scripts": {"test": "node main.mjs"}}' } };
const CLAUDE = { ".claude.json": "{}" };

const withKey = async (...flags: string[]) => ["setup", url, "--key", (await newUser()).key, ...flags];

test("setup wires nine messy clients and proves it, again changes nothing, and uninstall restores every byte", async () => {
  const dev = messyMachine({ projectFiles: { ...TESTED.projectFiles, "AGENTS.md": "# Notes\r\n\r\nBe brief." } });
  const before = [snapshot(dev.home), snapshot(dev.project)];
  const { key } = await newUser();
  expect(await dev.succeed(["setup", url, "--yes", "--dry-run"])).toContain("would add");
  expect([snapshot(dev.home), snapshot(dev.project)]).toEqual(before);

  const printed = await dev.succeed(["setup", `${url}/mcp`, "--key", key, "--yes"]);
  expect(printed).toMatch(/It works: the server lists \d+ tools, and lookup_error answered for project shop/);
  expect(printed).toMatch(/Restart Claude Code, .* VS Code and Codex\./);
  expect(printed).toContain(`${url}/mcp`);
  const entries = [
    ...[".claude.json", ".config/Claude/claude_desktop_config.json", "dotfiles/cursor.json"],
    ...["dotfiles/not-yet/windsurf.json", ".gemini/settings.json", CLINE],
  ].map((path) => dev.settings(path).mcpServers.dejabug);
  entries.push(
    dev.settings(".config/zed/settings.json").context_servers.dejabug,
    dev.settings(".config/Code/User/mcp.json").servers.dejabug,
    parseToml(dev.read(".codex/config.toml")).mcp_servers.dejabug,
  );
  expect(entries).toMatchObject(Array(9).fill(LAUNCH));
  const hook = { type: "command", command: expect.stringMatching(/cli\.js'? hook$/), timeout: 20 };
  const group = { matcher: "Bash|PowerShell", hooks: [hook] };
  expect(dev.settings(".claude/settings.json").hooks).toMatchObject({
    PostToolUse: [{ matcher: "Edit" }, group],
    PostToolUseFailure: [group],
  });
  expect(dev.settings(".dejabug/config.json")).toMatchObject({
    learn: true,
    grants: { [dev.project]: { run: ["npm test"] } },
  });
  for (const folder of [".claude", ".agents", ".cline"])
    expect(dev.read(`${folder}/skills/dejabug/SKILL.md`)).toContain(RULE);
  expect(readFileSync(join(dev.project, "AGENTS.md"), "utf8")).toContain(RULE.replaceAll("\n", "\r\n"));
  expect(printed + JSON.stringify(snapshot(dev.home, /^\.dejabug\/config\.json$/))).not.toContain(key);
  expect((await dev.json(["doctor"])).findings.filter(({ level }) => level !== "ok")).toEqual([]);

  const installed = [snapshot(dev.home), snapshot(dev.project)];
  const again = await dev.json(["setup", "--yes"]);
  expect([again.ok, new Set(again.changes.map(({ status }) => status))]).toEqual([true, new Set(["unchanged"])]);
  await dev.succeed(["uninstall", "--dry-run"]);
  expect([snapshot(dev.home), snapshot(dev.project)]).toEqual(installed);

  await dev.succeed(["uninstall"]);
  expect([snapshot(dev.home, OURS), snapshot(dev.project)]).toEqual(before);
});

test("with no terminal it signs in by browser, adds no offer, and prints the command that would", async () => {
  const [dev, user] = [machine(CLAUDE, TESTED), await person()];
  const project = snapshot(dev.project);
  const command = dev.start(["setup", url, "--no-browser"]);
  await command.said("Waiting");
  await (await user.open(/http\S+/.exec(command.printed.stdout)[0])).press("Allow");

  const { code, stdout } = await command.ended;
  expect([code, stdout]).toEqual([0, expect.stringContaining(`setup ${url} --rules --skill --hook --learn --grant`)]);
  expect([Object.keys(snapshot(dev.home, OURS)), snapshot(dev.project)]).toEqual([[".claude.json"], project]);
  expect(Object.keys(dev.settings(".dejabug/config.json"))).toEqual(["api_base", "login", "api_key"]);
});

test("at a terminal Enter is yes, and Ctrl-C stops cleanly", async (context) => {
  needs(context, "script from util-linux", ["script", "--version"]);
  const dev = machine(CLAUDE, TESTED);
  const command = dev.startInTerminal(await withKey("--no-learn"));
  for (const [question, answer] of [
    ["Tell this project", "\r"],
    ["Add a skill", "n"],
    ["Look up each", "\r"],
    ["npm test", "\x03"],
  ]) {
    await command.said(question);
    command.child.stdin.write(answer);
  }

  expect(await command.ended).toMatchObject({ code: 130, stdout: expect.stringContaining("Stopped.") });
  const made = [
    join(dev.project, "CLAUDE.md"),
    join(dev.home, ".claude/skills"),
    join(dev.home, ".claude/settings.json"),
  ];
  expect(made.map((path) => existsSync(path))).toEqual([true, false, true]);
  expect(Object.keys(dev.settings(".dejabug/config.json"))).toEqual(["api_base", "api_key"]);
});

test("keys pressed while the sign-in waits answer no question", async (context) => {
  needs(context, "script from util-linux", ["script", "--version"]);
  const [dev, user] = [machine(CLAUDE, TESTED), await person()];
  const declined = ["--no-skill", "--no-hook", "--no-grant"];
  const command = dev.startInTerminal(["setup", url, "--no-browser", ...declined]);
  await command.said("Waiting");
  command.child.stdin.write("\ry");
  await (await user.open(/http\S+/.exec(command.printed.stdout)[0])).press("Allow");
  await command.said("Tell this project");
  command.child.stdin.write("n");

  expect((await command.ended).code).toBe(0);
  expect(existsSync(join(dev.project, "CLAUDE.md"))).toBe(false);
});

test("a team's key in the environment is stored for the clients, which are told where the config is", async () => {
  const [dev, team] = [machine(CLAUDE), unique("team")];
  const DEJABUG_CONFIG_PATH = join(dev.home, "my config/it's.json");
  const env = { DEJABUG_API_BASE: url, DEJABUG_API_KEY: (await newUser({ team })).key, DEJABUG_CONFIG_PATH };
  const printed = await dev.succeed(["setup", "--hook"], { env });

  for (const part of ["now also stored", "now shares its errors", "It works"]) expect(printed).toContain(part);
  expect(dev.settings(".claude.json").mcpServers.dejabug.env).toEqual({ DEJABUG_CONFIG_PATH });
  const [{ command }] = dev.settings(".claude/settings.json").hooks.PostToolUse[0].hooks;
  expect(command).toContain(`DEJABUG_CONFIG_PATH='${dev.home}/my config/it'\\''s.json' `);
});

test("a key that cannot look errors up fails the check", async () => {
  const { key } = await newUser({ scopes: ["relay"] });
  const { code, stdout } = await machine(CLAUDE).run(["setup", url, "--key", key]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("The check failed")]);
});

test("a wrong key changes no client", async () => {
  const dev = machine(CLAUDE);
  expect((await dev.run(["setup", url, "--key", "wrong"])).code).toBe(1);
  expect(dev.read(".claude.json")).toBe("{}");
});

test("a stale hook is mended in place, and a skill of the user's own stays", async () => {
  const hooks = [{ command: "say done" }, { command: "node /gone/dejabug/dist/cli.js hook", timeout: 5 }];
  const skill = ".claude/skills/dejabug/SKILL.md";
  const dev = machine({
    ".claude/settings.json": JSON.stringify({ hooks: { PostToolUse: [{ hooks }] } }),
    [skill]: "Mine",
  });
  await dev.succeed(await withKey("--hook", "--skill"));
  const mended = { command: expect.stringContaining(REPOSITORY), timeout: 5 };
  expect(dev.settings(".claude/settings.json").hooks.PostToolUse).toEqual([{ hooks: [hooks[0], mended] }]);

  await dev.succeed(["uninstall"]);
  expect([dev.settings(".claude/settings.json"), dev.read(skill)]).toEqual([
    { hooks: { PostToolUse: [{ hooks: [hooks[0]] }] } },
    "Mine",
  ]);
});

test("a hook that the user has built into a command of their own is neither doubled nor removed", async () => {
  const groups = [{ hooks: [{ command: "dejabug hook 2>>hook.log || true" }] }];
  const text = JSON.stringify({ hooks: { PostToolUse: groups, PostToolUseFailure: groups } });
  const dev = machine({ ".claude/settings.json": text });
  const { changes } = await dev.json(["setup", "--hook", "--dry-run"]);
  expect(changes.find(({ what }) => what === "Hook").status).toBe("unchanged");
  await dev.succeed(["uninstall"]);
  expect(dev.read(".claude/settings.json")).toBe(text);
});

const rulePlan = async (dev, clients: string, options = {}) =>
  (await dev.json(["setup", "--dry-run", "--rules", `--client=${clients}`], options)).changes
    .filter(({ what }) => what === "Rule")
    .map(({ path, status }) => `${status} ${path.slice(dev.project.length + 1)}`);

test.each([
  ["claude-code,gemini-cli,codex", {}, ["added CLAUDE.md", "added GEMINI.md", "added AGENTS.md"]],
  ["claude-code,cursor", { "AGENTS.md": "" }, ["added AGENTS.md"]],
  ["claude-code,cursor", { "CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "" }, ["added AGENTS.md"]],
  ["zed", { ".clinerules/a.md": "", "AGENT.md": "", "AGENTS.md": "" }, ["added AGENT.md"]],
  ["cursor,zed", { "CLAUDE.md": "" }, ["skipped AGENTS.md", "added CLAUDE.md"]],
  ["claude-code", { "CLAUDE.md": "Ask Dejabug's lookup_error first." }, ["unchanged CLAUDE.md"]],
])("the rule for %s, given %j", async (clients, projectFiles, plan) => {
  expect(await rulePlan(machine({}, { projectFiles }), clients)).toEqual(plan);
});

test("the rule goes neither into the home folder nor through a link out of the project", async () => {
  const dev = machine();
  expect(await rulePlan(dev, "claude-code", { cwd: dev.home })).toEqual([]);
  symlinkSync(join(write(dev.home, { notes: "" }), "notes"), join(dev.project, "CLAUDE.md"));
  expect(await rulePlan(dev, "claude-code")).toEqual(["skipped CLAUDE.md"]);
});

test("the manual shows the rule as it is written", () => {
  expect(readFileSync(join(REPOSITORY, "docs/clients.md"), "utf8")).toContain(RULE);
});

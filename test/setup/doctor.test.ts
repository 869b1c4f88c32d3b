import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { checkNode } from "../../src/cli/commands/doctor.ts";
import { listen } from "../support/listen.ts";
import { scratch, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { asOperator } from "../support/visitor.ts";
import { LAUNCH, machine } from "./machine.ts";

const { url } = inject("gateway");
const CONFIG = ".dejabug/config.json";

const servers = (dejabug: object) => JSON.stringify({ mcpServers: { dejabug } });
const hooks = (command: string) => JSON.stringify({ hooks: { PostToolUseFailure: [{ hooks: [{ command }] }] } });

function signedIn(api_key: string, files = {}, api_base = url) {
  const dev = machine({ [CONFIG]: JSON.stringify({ api_base, api_key }), ...files });
  chmodSync(join(dev.home, CONFIG), 0o600);
  return dev;
}

/** One line for each fault, with its remedy. */
async function faultsOf(dev, options = {}) {
  const { code, stdout } = await dev.run(["doctor", "--json"], options);
  const faults = JSON.parse(stdout).findings.filter(({ level }) => level === "fault");
  expect(code).toBe(faults.length > 0 ? 1 : 0);
  expect(stdout).not.toContain("djb_");
  return faults.map(({ subject, message, remedy }) => `${subject}: ${message} ${remedy}`);
}

const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

test("it says where a working key came from", async () => {
  const { key } = await newUser();
  const dev = signedIn(key);
  expect(await dev.succeed(["doctor"])).toContain("from ~/.dejabug/config.json works");
  expect(await dev.succeed(["doctor"], { env: { DEJABUG_API_KEY: key } })).toContain("from DEJABUG_API_KEY works");
});

test("a working key in the shell does not hide a stored one that is refused", async () => {
  const env = { DEJABUG_API_KEY: (await newUser()).key };
  expect(await faultsOf(signedIn("wrong"), { env })).toEqual(matching(/^Key: The stored one.*login --force/));
});

test("no key, and a hook that needs one", async () => {
  const dev = signedIn(undefined, {
    ".claude.json": servers(LAUNCH),
    ".claude/settings.json": hooks(`node ${LAUNCH.args[0]} hook`),
  });
  expect(await faultsOf(dev)).toEqual(matching(/^Key: There is none.*login/, /^Hook: .*without a stored key.*login/));
});

test("a revoked key in a config that others can read", async () => {
  const { key, keyId } = await newUser();
  await asOperator("/revoke-key", { key: keyId });
  const dev = signedIn(key);
  chmodSync(join(dev.home, CONFIG), 0o644);
  await expect
    .poll(() => faultsOf(dev))
    .toEqual(matching(/^Config: .*644.*chmod 600/, /^Key: .*does not work.*--force/));
});

test("a config of ours that does not parse", async () => {
  const dev = signedIn("key", { [CONFIG]: "{" });
  expect(await faultsOf(dev)).toEqual(matching(/^Config: .*not valid JSON/));
});

test("a proxy's page, a newer gateway, and none at all", async () => {
  let body = "<html>Sign in to the guest network</html>";
  const server = createServer((_, response) => response.end(body));
  const origin = `http://127.0.0.1:${await listen(server)}`;
  const dev = signedIn("key", {}, origin);
  expect(await faultsOf(dev)).toEqual(matching(/^Gateway: .*not as a Dejabug gateway.*proxy/));
  expect((await dev.run(["setup"])).stderr).toContain("not as a Dejabug gateway");

  body = '{"name": "dejabug", "version": "99.0.0"}';
  expect((await faultsOf(dev))[0]).toContain(
    `older than the gateway. Run \`npm i -g ${origin}/dejabug.tgz --allow-remote=root\``,
  );

  server.close().closeAllConnections();
  expect(await faultsOf(dev)).toEqual(matching(/^Gateway: Cannot reach/));
});

test("each way in which a client can be wired wrongly", async () => {
  const { key } = await newUser();
  const old = write(scratch(), { "package.json": '{"name": "dejabug", "version": "0.0.1"}', "dist/cli.js": "" });
  const dev = signedIn(key, {
    ".claude.json": JSON.stringify({ projects: { "/srv/shop": { mcpServers: { dejabug: LAUNCH } } } }),
    ".config/Claude/claude_desktop_config.json": servers({ command: "/gone/node", args: LAUNCH.args }),
    ".cursor/mcp.json": servers({ command: "npx", args: ["-y", "some-package"] }),
    ".codeium/windsurf/mcp_config.json": servers({ ...LAUNCH, args: [join(old, "dist/cli.js"), "mcp"] }),
    ".config/zed/settings.json": "{ oops",
    ".gemini/settings.json": servers({ ...LAUNCH, env: { DEJABUG_API_KEY: key } }),
    ".cline/data/settings/cline_mcp_settings.json": servers({ command: "git" }),
    ".codex/config.toml": "",
  });
  write(dev.project, { ".claude/settings.json": hooks("/gone/dejabug hook") });

  expect(await faultsOf(dev)).toEqual(
    matching(
      /^Claude Code: .*local scope.*\/srv\/shop.*install --client=claude-code/,
      /^Claude Desktop: .*\/gone\/node, which is not there/,
      /^Cursor: .*fetches a package/,
      /^Windsurf: .*older Dejabug 0\.0\.1/,
      /^Zed: .*not valid JSON/,
      /^Gemini CLI: .*key in plain text/,
      /^Cline: .*starts git, and not Dejabug/,
      /^Codex: .*no dejabug entry/,
      /^Hook: .*shop\/\.claude\/settings\.json starts \/gone\/dejabug/,
    ),
  );
});

test("a missing hook or rule is only a warning", async () => {
  const dev = signedIn((await newUser()).key, { ".claude.json": servers(LAUNCH) });
  expect(await dev.succeed(["doctor"])).toMatch(/warning +Hook.*setup --hook.*warning +Rule.*setup --rules/s);
});

test("git missing or too old, and an old Node", async () => {
  const [dev, PATH] = [signedIn((await newUser()).key), scratch()];
  expect(await faultsOf(dev, { env: { PATH } })).toEqual(matching(/^git: git could not be started/));
  chmodSync(join(write(PATH, { git: "#!/bin/sh\necho git version 2.20.1\n" }), "git"), 0o755);
  expect(await faultsOf(dev, { env: { PATH } })).toEqual(matching(/^git: .*2\.31 or later/));
  expect(checkNode("18.20.0")).toMatchObject([{ level: "fault" }]);
});

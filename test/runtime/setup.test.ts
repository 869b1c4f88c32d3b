import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { quoteWords } from "../../src/relay/grants/command-line.ts";
import { machine } from "../bridge/support.ts";
import { CLEAN_ENV, REGISTRY_ENV, REPOSITORY, watch } from "../support/cli.ts";
import { needs } from "../support/programs.ts";
import { repository, SHOP } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { webTools } from "./web-tools.ts";

const LIGHTHOUSE = { action: "install", integration: "lighthouse" };

test("a check lists relays, grants and tools, with what would add each that is missing", async () => {
  const dev = await newUser();
  expect(await dev.call("debug_setup", {})).toMatchObject({
    relays: [],
    next: expect.stringContaining("dejabug relay"),
  });

  const root = repository();
  await dev.relay(root, { DEJABUG_CONFIG_PATH: machine().config }, ["--allow-run", "npm test"]);
  const answer = await dev.call("debug_setup", { action: "check" });
  expect(answer).toMatchObject({
    relays: [{ project: "shop", root, dev_servers: 0 }],
    grants: { run: ["npm test"], all: false, origins: [] },
    summary: { available: expect.arrayContaining(["node"]), autoInstallable: expect.arrayContaining(["lighthouse"]) },
  });
  for (const { name, available, install } of answer.integrations) expect(available || install, name).toBeTruthy();

  await dev.relay(repository({ name: "api" }));
  expect(await dev.call("debug_setup", {})).toMatchObject({ relays: [{ project: "api" }, { project: "shop" }] });
});

test("no run grant allows an install, and only what is listed can be asked for", async () => {
  const [dev, { config, home }] = [await newUser(), machine()];
  await dev.relay(repository(), { DEJABUG_CONFIG_PATH: config }, ["--allow-run", "npm *"]);
  expect(await dev.fail("debug_setup", LIGHTHOUSE)).toMatchObject({
    code: "refused",
    message: expect.stringContaining("npm install --prefix"),
  });
  expect(await dev.fail("debug_setup", { ...LIGHTHOUSE, integration: "left-pad" })).toMatchObject({
    code: "not_found",
  });
  expect(existsSync(join(home, "tools"))).toBe(false);
});

test("a yes at the terminal installs Lighthouse, away from the project and its settings", async (context) => {
  needs(context, "util-linux's script", ["script", "--version"]);
  // Having these shows that npm's registry can be reached.
  webTools(context);
  const dev = await newUser();
  const { config, home } = machine();
  const root = repository({ files: { ...SHOP, ".npmrc": "dry-run=true\n" } });
  const env = {
    ...CLEAN_ENV,
    ...REGISTRY_ENV,
    ...machine(dev.key).env,
    HOME: process.env.HOME,
    DEJABUG_CONFIG_PATH: config,
  };
  const line = `exec ${[process.execPath, join(REPOSITORY, "dist/cli.js"), "relay"].map((word) => quoteWords(word)).join(" ")}`;
  const relay = watch(spawn("script", ["-qefc", line, "/dev/null"], { cwd: root, env }));
  onTestFinished(() => void relay.child.kill("SIGKILL"));
  await relay.said("ready");

  let installing = dev.call("debug_setup", LIGHTHOUSE);
  await relay.said("Allow it? (o)nce, (n)o");
  relay.child.stdin.write("once\n");
  while ((await installing).status === "pending") installing = dev.call("debug_setup", LIGHTHOUSE);
  expect(await installing).toMatchObject({ success: true });
  expect(existsSync(join(home, "tools/node_modules/lighthouse"))).toBe(true);
  expect((await dev.call("debug_setup", {})).summary.available).toContain("lighthouse");
});

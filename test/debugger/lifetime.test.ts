import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launchGateway } from "../support/gateway.ts";
import { scratch } from "../support/projects.ts";
import { developer, isAlive } from "./support.ts";

const FAMILY = `const { spawn } = require("child_process");
const children = [spawn("sleep", ["120"]), spawn("sleep", ["120"], { detached: true, stdio: "ignore" })];
require("fs").writeFileSync("pids", [process.pid, ...children.map(({ pid }) => pid)].join(" "));
debugger;
console.log("went on");
`;

test.for([
  ["stop", {}, (dev) => dev.do("stop")],
  ["another reset", {}, (dev) => dev.start("node -v")],
  ["Ctrl-C at the relay", {}, (dev) => dev.relay.stop()],
  ["kill -9 of the relay", {}, (dev) => dev.relay.child.kill("SIGKILL")],
  ["being idle", { DEJABUG_IDLE_MS: "4000" }, (dev) => dev.relay.said("which was idle")],
])("%s ends a paused program, its child and its daemon, and leaves no file", async ([, env, end]) => {
  const TMPDIR = scratch();
  const dev = await developer({ "a.js": FAMILY }, { env: { ...env, TMPDIR } });
  await dev.start("node a.js");
  expect(await dev.do("resume")).toMatchObject({ line: 4 });
  const pids = readFileSync(join(dev.root, "pids"), "utf8").split(" ");
  expect(pids.filter(isAlive)).toHaveLength(3);

  await end(dev);
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  await expect.poll(() => readdirSync(TMPDIR)).toEqual([]);
});

test("a probe ends with the relay", async () => {
  const dev = await developer({ "a.js": `${FAMILY}setInterval(() => {}, 1000);` });
  const answer = dev.send("debug_probe", { command: "node a.js" });
  await expect.poll(() => existsSync(join(dev.root, "pids"))).toBe(true);
  await dev.relay.stop();
  await answer;
  await expect.poll(() => readFileSync(join(dev.root, "pids"), "utf8").split(" ").filter(isAlive)).toEqual([]);
});

test("a paused program survives a kill of the gateway, and the very next call carries on", async () => {
  const gateway = await launchGateway();
  onTestFinished(() => gateway.remove());
  const dev = await developer({ "a.js": "let n = 1;\nn += 41;\nconsole.log(n);\n" }, { user: { gateway } });
  await dev.start("node a.js");
  await dev.do("step_over");

  await gateway.killEverything();
  await gateway.restart();
  expect(await dev.do("step_over")).toMatchObject({ line: 3, locals: { n: "42" } });
}, 120_000);

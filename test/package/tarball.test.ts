import { symlinkSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { version } from "../../package.json";
import { tarball } from "../../scripts/build/tarball.mjs";
import { launchGateway } from "../support/gateway.ts";
import { listen } from "../support/listen.ts";
import { needs } from "../support/programs.ts";
import { expectToNeedFullPackage, expectToRelay, HOSTING_COMMANDS, type Machine, machine } from "./support.ts";

let gateway: Awaited<ReturnType<typeof launchGateway>>;
beforeAll(async () => {
  gateway = await launchGateway();
});
afterAll(() => gateway.remove());

/** The registry is an address at which the gateway has nothing, so an install that needed one would fail. */
async function install({ home, run }: Machine, origin: string) {
  const flags = ["--prefix", home, "--registry", `${gateway.url}/no-registry/`, "--no-update-notifier"];
  // npm 12 installs from a URL only when it is told that it may.
  const { code, stdout, stderr } = await run([
    "npm",
    "i",
    "-g",
    "--allow-remote=root",
    `${origin}/dejabug.tgz`,
    ...flags,
  ]);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/(added|changed) 1 package/);
}

async function installedOn(laptop: Machine, origin = gateway.url) {
  await install(laptop, origin);
  symlinkSync(join(laptop.home, "bin/dejabug"), join(laptop.bin, "dejabug"));
  return laptop;
}

test("installed from a gateway, it relays a read and a probe of Node", async () => {
  await expectToRelay(gateway, await installedOn(machine("node", "npm")), "node sum.js");
});

test("installed from a gateway, it relays a read and a probe of Python", async (context) => {
  needs(context, "python3", ["python3", "--version"]);
  await expectToRelay(gateway, await installedOn(machine("node", "npm", "python3")), "python3 sum.py");
});

test("the commands that host a gateway say that they need the full package", async () => {
  const laptop = await installedOn(machine("node", "npm"));
  for (const command of HOSTING_COMMANDS) await expectToNeedFullPackage(laptop, command);
});

test("where no gateway answers, setup names a way to start one that this install has", async () => {
  const laptop = await installedOn(machine("node", "npm"));
  const { stderr } = await laptop.run([
    "dejabug",
    "setup",
    `http://127.0.0.1:${await listen(createServer((asked) => asked.destroy()))}`,
  ]);
  expect(stderr).toContain("start one with `npm start` in a clone");
});

test("the same command upgrades an earlier build of the same version, which npm has cached", async () => {
  const earlier = tarball({
    "package.json": JSON.stringify({ name: "dejabug", version, bin: { dejabug: "earlier.js" } }),
    "earlier.js": '#!/usr/bin/env node\nconsole.log("earlier");\n',
  });
  const { headers } = await fetch(`${gateway.url}/dejabug.tgz`, { method: "HEAD" });
  let isDeployed = false;
  // One address, at which the gateway replaces an earlier one that gave the same caching orders.
  const front = createServer((asked, response) => {
    if (!isDeployed) {
      response
        .writeHead(200, { "Cache-Control": String(headers.get("Cache-Control")), ETag: '"earlier"' })
        .end(earlier);
      return;
    }
    request(gateway.url + asked.url, { headers: asked.headers }, (answer) =>
      answer.pipe(response.writeHead(Number(answer.statusCode), answer.headers)),
    ).end();
  });
  const origin = `http://127.0.0.1:${await listen(front)}`;

  const laptop = await installedOn(machine("node", "npm"), origin);
  expect((await laptop.run(["dejabug", "--version"])).stdout).toBe("earlier\n");
  isDeployed = true;
  await install(laptop, origin);
  expect((await laptop.run(["dejabug", "--version"])).stdout).toBe(`${version}\n`);
});

import { execFile } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { version } from "../../package.json";
import { REPOSITORY } from "../support/cli.ts";
import { launchGateway } from "../support/gateway.ts";
import { needs } from "../support/programs.ts";
import { expectToNeedFullPackage, expectToRelay, HOSTING_COMMANDS, machine } from "./support.ts";

const release = mkdtempSync(join(tmpdir(), "dejabug relëase-"));
const VERSION_ALONE = { code: 0, stdout: `${version}\n`, stderr: "" };

let gateway: Awaited<ReturnType<typeof launchGateway>>;
beforeAll(async () => {
  await promisify(execFile)(process.execPath, [join(REPOSITORY, "scripts/build-binary.mjs"), release]);
  gateway = await launchGateway();
});
afterAll(async () => {
  rmSync(release, { recursive: true, force: true });
  await gateway?.remove();
});

function withBinary(...programs: Parameters<typeof machine>) {
  const laptop = machine(...programs);
  symlinkSync(join(release, "dejabug"), join(laptop.bin, "dejabug"));
  const cacheHome = join(laptop.home, "cache");
  const askVersion = () => laptop.run(["dejabug", "--version"], { XDG_CACHE_HOME: cacheHome });
  return { ...laptop, cacheHome, cache: join(cacheHome, "dejabug"), askVersion };
}

test("with no Node on PATH, it relays a read and a probe of Python", async (context) => {
  needs(context, "python3", ["python3", "--version"]);
  const laptop = withBinary("python3");
  expect((await laptop.run(["sh", "-c", "command -v node"])).stdout).toBe("");
  await expectToRelay(gateway, laptop, "python3 sum.py");
});

test("it relays a read and a probe of a Node program", async () => {
  await expectToRelay(gateway, withBinary("node"), "node sum.js");
});

test.each(HOSTING_COMMANDS)("%s says that it needs the full package", async (command) => {
  await expectToNeedFullPackage(withBinary(), command);
});

test("first starts can race, print nothing of their own, and leave one private copy", async () => {
  const { askVersion, cache } = withBinary();
  expect(await Promise.all(Array.from({ length: 6 }, askVersion))).toEqual(Array(6).fill(VERSION_ALONE));
  expect(readdirSync(cache)).toHaveLength(1);
  expect(statSync(cache).mode & 0o777).toBe(0o700);
  expect(readdirSync(cache, { recursive: true }).filter((name) => /\.[\da-f-]{36}$/.test(name))).toEqual([]);
});

test("a file that was removed or cut short is written again, and no other", async () => {
  const { askVersion, cache } = withBinary();
  await askVersion();
  const inCache = (path: string) => join(cache, readdirSync(cache)[0], path);
  const { ino } = statSync(inCache("LICENSE"));
  rmSync(inCache("package.json"));
  truncateSync(inCache("dist/cli.js"));
  expect(await askVersion()).toEqual(VERSION_ALONE);
  expect(statSync(inCache("LICENSE")).ino).toBe(ino);
});

test.each(["cache", "cacheHome"] as const)("it runs nothing from a %s that others can write to", async (folder) => {
  const laptop = withBinary();
  mkdirSync(laptop.cache, { recursive: true, mode: 0o700 });
  chmodSync(laptop[folder], 0o777);
  expect(await laptop.askVersion()).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(`${laptop[folder]} is not a folder that only you can change. Set XDG_CACHE_HOME`),
  });
  expect(readdirSync(laptop.cache)).toEqual([]);
});

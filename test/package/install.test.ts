import { execFile } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { REGISTRY_ENV, REPOSITORY } from "../support/cli.ts";
import { scratch, write } from "../support/projects.ts";

// These install from the npm registry, so they run apart from `npm test`. The git URL installs the last commit.

/** A user's shell, which has none of what npm gives its own scripts. */
const env = Object.fromEntries(
  Object.entries({ ...process.env, ...REGISTRY_ENV }).filter(([name]) => !/^npm_|^INIT_CWD$|^NODE_ENV$/.test(name)),
);
const run = async (cwd: string, command: string, ...args: string[]) =>
  (await promisify(execFile)(command, args, { cwd, env })).stdout;

const SOURCES = {
  "npm pack": async (folder: string) => {
    const printed = await run(REPOSITORY, "npm", "pack", "--pack-destination", folder);
    return join(folder, String(printed.trim().split("\n").at(-1)));
  },
  "a git URL": async () => `git+${pathToFileURL(REPOSITORY)}`,
};

test.each(Object.keys(SOURCES))("installed into a project from %s, the demo passes", async (source) => {
  const folder = write(scratch(), { "package.json": "{}" });
  await run(folder, "npm", "install", await SOURCES[source](folder));
  expect(await run(folder, join(folder, "node_modules/.bin/dejabug"), "demo")).toContain("The demo passed");
});

test.each(Object.keys(SOURCES))("installed globally from %s, the demo passes", async (source) => {
  const folder = scratch();
  await run(folder, "npm", "install", "--global", "--prefix", folder, await SOURCES[source](folder));
  expect(await run(folder, join(folder, "bin/dejabug"), "demo")).toContain("The demo passed");
});

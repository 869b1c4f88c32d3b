import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, inject } from "vitest";
import { CLEAN_ENV, runCli } from "../support/cli.ts";
import { failureOf, repository, SHOP, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

export const COMMAND = "node main.mjs";
export const FIXED = {
  "src/cart.mjs": SHOP["src/cart.mjs"].replace("order.coupon.amount", "(order.coupon?.amount ?? 0)"),
};
export const PATCH = `--- a/src/cart.mjs
+++ b/src/cart.mjs
@@ -1,3 +1,3 @@
 export function total(order) {
-  return order.sum - order.coupon.amount;
+  return order.sum - (order.coupon?.amount ?? 0);
 }
`;

/** A user whose relay may run `command` in a repository where it fails. */
export async function developer({
  files = SHOP,
  command = COMMAND,
  flags = ["--allow-run", command],
  user = {},
  root = repository({ files }),
} = {}) {
  const dev = await newUser(user);
  const relay = await dev.relay(root, {}, flags);
  return {
    ...dev,
    root,
    relay,
    startRelay: () => dev.relay(root, {}, flags),
    error: () => failureOf(root),
    edit: (changed) => write(root, changed),
    verify: (args = {}) => dev.call("debug_verify", { command, ...args }),
  };
}

export function dejabug(user: { key: string }, cwd: string, args: string[], { env = {}, stdin = "" } = {}) {
  const settings = { CI: "", DEJABUG_API_BASE: inject("gateway").url, DEJABUG_API_KEY: user.key, ...env };
  return runCli(args, { cwd, env: settings, stdin });
}

/** Every byte and time of a folder, its .git included. */
export function fingerprint(folder: string) {
  const hash = createHash("sha256");
  for (const name of readdirSync(folder, { recursive: true }).sort()) {
    const stats = statSync(join(folder, name));
    if (stats.isFile()) hash.update(`${name} ${stats.mtimeMs}`).update(readFileSync(join(folder, name)));
  }
  return hash.digest("hex");
}

/** The fix that a lookup gives, once any cutting in the background has stored one. */
export async function storedFix(user, error: string, args = {}) {
  await expect.poll(async () => (await user.lookup(error, args)).fix, { timeout: 100_000 }).toBeDefined();
  return (await user.lookup(error, args)).fix;
}

/** Both streams of a command that is run as a person would. */
export function outputOf(cwd: string, command: string) {
  return spawnSync("sh", ["-c", `${command} 2>&1`], { cwd, encoding: "utf8", env: CLEAN_ENV }).stdout;
}

export const SUM_TEST = `import assert from "node:assert";
import { test } from "node:test";
import { sum } from "../src/sum.mjs";
test("adds two numbers", () => {
  assert.equal(sum(2, 3), 5);
});
`;
/** `node --test` fails, because `sum` subtracts. */
export const SUM = {
  "src/sum.mjs": "export function sum(a, b) {\n  return a - b;\n}\n",
  "test/sum.test.mjs": SUM_TEST,
};
export const SUM_FIXED = { "src/sum.mjs": SUM["src/sum.mjs"].replace("a - b", "a + b") };

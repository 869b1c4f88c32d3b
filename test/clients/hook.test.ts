import { join } from "node:path";
import { expect, test } from "vitest";
import { FIXED, PATCH } from "../proof/support.ts";
import { commit, failureOf, git, SHOP, write } from "../support/projects.ts";
import { claudeCode } from "./claude-code.ts";
import { runSetup } from "./run-setup.ts";

const PROJECT = { project: "example.com/acme/shop" };

async function inShop(context, learn: boolean) {
  const claude = claudeCode(context);
  git(write(claude.cwd, SHOP), "init");
  git(claude.cwd, "remote", "add", "origin", "git@example.com:acme/shop.git");
  commit(claude.cwd);
  const { dev } = await runSetup(claude, "claude-code", learn ? "--learn" : "--no-learn");
  return { claude, dev, error: failureOf(claude.cwd) };
}

test("Claude Code shows its model the stored fix, after a failure and after one that a pipe hid", async (context) => {
  const { claude, dev, error } = await inShop(context, false);
  await dev.teach(error, "Guard the coupon.", PROJECT);
  const requests = await claude.useTools([
    ["Bash", { command: "node main.mjs" }],
    ["Bash", { command: "ls" }],
    ["Bash", { command: "cd src && node ../main.mjs 2>&1 | tail -20" }],
  ]);
  const mentions = requests.map(({ messages }) => JSON.stringify(messages).split("| Guard the coupon.").length - 1);
  expect(mentions).toEqual([0, 1, 1, 2]);
});

test.for(["node main.mjs", "cd src && node ../main.mjs"])(
  "Claude Code's fail, edit, pass of `%s` is learned with no call to Dejabug",
  async (command, context) => {
    const { claude, dev, error } = await inShop(context, true);
    const file_path = join(claude.cwd, "src/cart.mjs");
    await claude.useTools([
      ["Bash", { command }],
      ["Read", { file_path }],
      ["Edit", { file_path, old_string: SHOP["src/cart.mjs"], new_string: FIXED["src/cart.mjs"] }],
      ["Bash", { command }],
    ]);
    expect(await dev.lookup(error, PROJECT)).toMatchObject({
      state: "confirmed",
      fix: { evidence: "observed", diff: PATCH, command },
    });
  },
);

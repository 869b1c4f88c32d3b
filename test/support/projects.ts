import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

type Files = Record<string, string | Uint8Array>;

/** `node main.mjs` fails in src/cart.mjs, on line 2. */
export const SHOP: Files = {
  "main.mjs": 'import { total } from "./src/cart.mjs";\nconsole.log(total({ sum: 5 }));\n',
  "src/cart.mjs": "export function total(order) {\n  return order.sum - order.coupon.amount;\n}\n",
};

/** A trace for tests that need no files. Each `property` is another bug. */
export function trace(property = "amount") {
  return `TypeError: Cannot read properties of undefined (reading '${property}')\n    at total (/srv/shop/src/cart.mjs:2:35)\n    at /srv/shop/main.mjs:2:13`;
}

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function write(root: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

export function git(cwd: string, ...args: string[]) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"];
  const env = { ...process.env, GIT_CONFIG_GLOBAL: devNull };
  return execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" });
}

export function commit(root: string) {
  git(root, "add", ".");
  // The message keeps two repositories made in one second from sharing a root commit.
  git(root, "commit", "-m", randomUUID());
}

export function repository({ files = SHOP, name = "shop", remote = "", parent = scratch() } = {}) {
  const root = write(join(parent, name), files);
  git(root, "init");
  commit(root);
  if (remote) git(root, "remote", "add", "origin", remote);
  return root;
}

export function clone(root: string, name = "clone") {
  const path = join(scratch(), name);
  git(root, "clone", ".", path);
  return path;
}

/** What a program really prints as it fails. */
export function failureOf(cwd: string, command = [process.execPath, "main.mjs"]) {
  const { status, stderr } = spawnSync(command[0], command.slice(1), { cwd, encoding: "utf8" });
  if (!status) throw new Error(`${command.join(" ")} did not fail.`);
  return stderr;
}

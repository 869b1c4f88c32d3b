import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addChecksumComment } from "../../src/core/instruments/markers.ts";
import { runCli } from "../support/cli.ts";
import { commit, git, repository, scratch, write } from "../support/projects.ts";

const MARKED = `a();\n${addChecksumComment('console.log("[DBG_004] a =", a);', "DBG_004", " //")}\nb();\n`;
const RAN = "ran.log";

async function guard(cwd, action) {
  const { code, stdout, stderr } = await runCli(["guard", action], { cwd, env: { GIT_CONFIG_GLOBAL: "/dev/null" } });
  expect(code, stderr).toBe(0);
  return stdout;
}

function hook(root, path, text, mode = 0o755) {
  write(root, { [path]: text });
  chmodSync(join(root, path), mode);
}

/** Every name, mode and byte, less what git itself keeps. */
function state(root) {
  const names = readdirSync(root, { recursive: true }).filter((name) => !/^\.git\/(?!hooks|dejabug)/.test(name));
  return names.sort().map((name) => {
    const stats = lstatSync(join(root, name));
    return [name, stats.mode, stats.isFile() && readFileSync(join(root, name), "latin1")];
  });
}

/** How a repository's hooks are set up. Those that return true have a hook which writes RAN. */
const SETUPS = {
  "no hook": () => {},
  "no hooks folder": (root) => rmSync(join(root, ".git/hooks"), { recursive: true }),
  "a shell hook that ends in exec": (root) => {
    hook(root, ".git/hooks/pre-commit", `#!/usr/bin/env bash\nset -eu\nexec touch ${RAN}`);
    return true;
  },
  "a Node hook that needs its name and its neighbour": (root) => {
    write(root, { ".git/hooks/name.cjs": `module.exports = "${RAN}"` });
    const code = 'if (__filename.endsWith("/pre-commit")) require("fs").writeFileSync(require("./name.cjs"), "")';
    hook(root, ".git/hooks/pre-commit", `#!/usr/bin/env node\n${code}`);
    return true;
  },
  "a link to a script": (root) => {
    hook(root, "scripts/check", `#!/bin/sh\ntouch ${RAN}\n`);
    symlinkSync("../../scripts/check", join(root, ".git/hooks/pre-commit"));
    return true;
  },
  "a hook that is switched off": (root) => hook(root, ".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o644),
  "core.hooksPath": (root) => {
    hook(root, "our hooks/pre-commit", `#!/bin/sh\ntouch ${RAN}\n`);
    git(root, "config", "core.hooksPath", "our hooks");
    return true;
  },
  "husky's layout": (root) => {
    hook(root, ".husky/_/pre-commit", '#!/bin/sh\nsh -e "$(dirname "$0")/../pre-commit"\n');
    hook(root, ".husky/pre-commit", `touch ${RAN}\n`, 0o644);
    git(root, "config", "core.hooksPath", ".husky/_");
    return true;
  },
};

test.for(Object.entries(SETUPS))("with %s, it refuses markers alone and is undone exactly", async ([, setUp]) => {
  const root = repository({ files: { "a.js": "a();\n" } });
  const hasHook = setUp(root) === true;
  const before = state(root);
  await guard(root, "install");
  await guard(root, "install");

  write(root, { "a.js": MARKED });
  expect(() => git(root, "commit", "-am", "marked")).toThrow(/a\.js:2 {2}DBG_004/);
  write(root, { "a.js": "b();\n" });
  git(root, "commit", "-am", "clean");
  expect(existsSync(join(root, RAN))).toBe(hasHook);

  rmSync(join(root, RAN), { force: true });
  write(root, { "a.js": "a();\n" });
  await guard(root, "uninstall");
  expect(state(root)).toEqual(before);
});

test("it judges what is staged, in any worktree and encoding", async () => {
  const root = repository({ files: { "a.js": "a();\n" } });
  await guard(root, "install");
  const tree = join(scratch(), "tree");
  git(root, "worktree", "add", tree);

  write(tree, { "wide [1].js": Buffer.from(`\ufeff${MARKED}`, "utf16le") });
  git(tree, "add", ".");
  write(tree, { "wide [1].js": "clean();\n" });
  expect(() => git(tree, "commit", "-m", "staged")).toThrow("wide [1].js:2");

  write(tree, { "notes.md": MARKED, "own.js": 'console.log("[DBG_001]");\n' });
  git(tree, "add", ".");
  write(tree, { "a.js": MARKED });
  git(tree, "commit", "-m", "only the working file has one");
  expect(git(tree, "status", "--porcelain")).toBe(" M a.js\n");
});

test("an earlier hook can still refuse, and lines added since outlive the guard", async () => {
  const root = repository();
  hook(root, ".git/hooks/pre-commit", '#!/usr/bin/env node\nconsole.error("not today"); process.exit(1)');
  await guard(root, "install");
  write(root, { "new.js": "" });
  expect(() => commit(root)).toThrow("not today");

  const other = repository();
  await guard(other, "install");
  const path = join(other, ".git/hooks/pre-commit");
  write(other, { ".git/hooks/pre-commit": `${readFileSync(path, "utf8")}npm test\n` });
  await guard(other, "uninstall");
  expect(readFileSync(path, "utf8")).toMatch(/^#!\/bin\/sh\n(?:#.*\n)?npm test\n$/);
  expect(await guard(other, "uninstall")).toContain("has no guard");
});

test("a repository's link does not lead the guard to write outside it", async () => {
  const [root, home] = [repository(), scratch()];
  write(home, { profile: "mine\n" });
  write(root, { ".husky/_/h": "" });
  symlinkSync(join(home, "profile"), join(root, ".husky/pre-commit"));
  git(root, "config", "core.hooksPath", ".husky/_");
  const { stderr } = await runCli(["guard", "install"], { cwd: root, env: { GIT_CONFIG_GLOBAL: "/dev/null" } });
  expect(readFileSync(join(home, "profile"), "utf8")).toBe("mine\n");
  expect(stderr).toContain("leads outside the repository");
});

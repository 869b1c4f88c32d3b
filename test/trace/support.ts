import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { runCli } from "../support/cli.ts";
import { JOB_TOOLS } from "../support/jobs.ts";
import { repository } from "../support/projects.ts";

/** By its real name, by which a command is known to be Python's. */
export const PYTHON =
  spawnSync("python-with-debugpy", ["-c", "import os, sys; print(os.path.realpath(sys.executable))"], {
    encoding: "utf8",
  }).stdout?.trim() || "python3";

export function project(files: Record<string, string>) {
  const root = repository({ files: { ".gitignore": "node_modules\ndist\n__pycache__\n", ...files } });
  symlinkSync(JOB_TOOLS, join(root, "node_modules"));
  return root;
}

/** What `dejabug trace --json` answers. */
export async function trace(cwd: string, command: string, flags: string[] = [], env = {}) {
  const { code, stdout, stderr } = await runCli(["trace", "--json", ...flags, "--", ...command.split(" ")], {
    cwd,
    env,
  });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Without their numbers and indentation. */
export const callsOf = ({ calls }) => calls.map((line: string) => line.replace(/^[\s…]*#\d+ /, ""));

/** `withBase` takes any path that starts with the base's letters for one that is under it. The fault is on line 11. */
export const URLS = `const trimSlash = function (text) {
  return text.endsWith("/") ? text.slice(0, -1) : text;
};

function join(base, path) {
  return trimSlash(base) + path;
}

function withBase(path, base) {
  const prefix = trimSlash(base);
  if (path.startsWith(prefix)) {
    return path;
  }
  return join(prefix, path);
}
`;

export const URLS_IN_PYTHON = `def trim_slash(text):
    return text[:-1] if text.endswith("/") else text


def join(base, path):
    return trim_slash(base) + path


def with_base(path, base):
    prefix = trim_slash(base)
    if path.startswith(prefix):
        return path
    return join(prefix, path)
`;

/** Two tests that pass around one that fails, with the assertion written by `check`. */
export const cases = (check: (actual: string, expected: string) => string, parameter = "") =>
  [
    ["adds the prefix", "/users", "/admin/users"],
    ["a longer word", "/admin-dashboard", "/admin/admin-dashboard"],
    ["another page", "/cart", "/admin/cart"],
  ]
    .map(
      ([name, path, expected]) =>
        `test("${name}", (${parameter}) => {\n  ${check(`withBase("${path}", "/admin")`, `"${expected}"`)};\n});\n`,
    )
    .join("");

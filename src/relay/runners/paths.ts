import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { escapeRegExp } from "../../core/patterns.ts";
import { MAX_FILE_BYTES } from "../files/read-grant.ts";
import { relativeInside } from "../root.ts";
import type { Test, TestRun } from "./runner.ts";

const GLOB_PARTS = new Map([
  ["**/", "(?:[^/.][^/]*/)*"],
  ["**", ".*"],
  ["*", "[^/]*"],
  ["?", "[^/]"],
]);

const TEST_FOLDER = /(?:^|\/)(?:__tests__|tests?|specs?|e2e)\//;
/** Folders of files that support tests. Such a file can be a program that does anything. */
const SUPPORT = /(?:^|\/)_*(?:fixtures?|testdata|support|helpers?|mocks?|scripts?|bin)_*\//;
const JAVASCRIPT_FILE = /\.(?:[cm]?[jt]s|[jt]sx)$/;
const JAVASCRIPT_TEST = /(?:^|[/.])test\.\w+$|\.spec\.\w+$/;

/** Empty for a file that is missing, huge or not regular. The text never leaves this machine. */
export function readSmallFile(file: string): string {
  try {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}

/** The nearest file of this name in `folder` or above it, up to `top`. */
export function findUpwards(folder: string, name: string, top?: string): string | undefined {
  if (existsSync(join(folder, name))) return join(folder, name);
  return folder === top || dirname(folder) === folder ? undefined : findUpwards(dirname(folder), name, top);
}

export function relativePath(cwd: string, file: string): string {
  return relative(cwd, file).replaceAll(sep, "/");
}

/** Whether a path is this file, or a glob that matches it. Only `*`, `**`, `?` and `{a,b}` are understood. */
export function namesFile(cwd: string, glob: string, file: string): boolean {
  if (resolve(cwd, glob) === file) return true;
  const pattern = relativePath(cwd, resolve(cwd, glob)).replace(/\*\*\/?|\{[\w.,-]+\}|./gs, (part) => {
    if (/^\{./.test(part)) return `(?:${part.slice(1, -1).split(",").map(escapeRegExp).join("|")})`;
    return GLOB_PARTS.get(part) ?? escapeRegExp(part);
  });
  return new RegExp(`^${pattern}$`).test(relativePath(cwd, file));
}

/** The file's path inside `folder`, which is relative to `cwd`. Undefined when it is not inside. */
export function pathBelow(cwd: string, folder: string, file: string): string | undefined {
  return relativeInside(resolve(cwd, folder), file) || undefined;
}

/** The tests' files as operands. Undefined unless every test has a file. */
export function listTestFiles({ cwd }: TestRun, tests: Test[]): string[] | undefined {
  return listOperands(tests, (file) => relativePath(cwd, file));
}

/** One operand for each test, without repeats. Undefined unless every test has a file. */
export function listOperands(tests: Test[], toOperand: (file: string, test: Test) => string): string[] | undefined {
  const operands = tests.map((test) => test.file && toOperand(test.file, test));
  return operands.every((operand) => operand !== undefined) ? [...new Set(operands)] : undefined;
}

/** Whether a relative path is a folder of tests, or is in one. */
export function isTestFolder(path: string): boolean {
  return TEST_FOLDER.test(`${path}/`) && !isTestSupport(`${path}/`);
}

/** These count only below a folder of tests: `scripts/release.test.js` is a test. */
function isTestSupport(path: string): boolean {
  const start = path.search(TEST_FOLDER);
  return start >= 0 && SUPPORT.test(path.slice(start));
}

/** Stricter than `isTestFile`, which takes `scripts/deploy-test.js` for a test, since this decides what may be run. */
export function isJavaScriptTest(path: string): boolean {
  return JAVASCRIPT_FILE.test(path) && (JAVASCRIPT_TEST.test(path) || (TEST_FOLDER.test(path) && !isTestSupport(path)));
}

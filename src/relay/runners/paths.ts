import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { literally } from "../../core/patterns/literally.ts";
import { MAX_FILE_BYTES } from "../files/read-grant.ts";
import { within } from "../root.ts";
import type { Test } from "./runner.ts";

const GLOB_PARTS = new Map([
  ["**/", "(?:[^/.][^/]*/)*"],
  ["**", ".*"],
  ["*", "[^/]*"],
  ["?", "[^/]"],
]);

/** Empty for what is missing, huge or no regular file. The text stays on this machine. */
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
    if (/^\{./.test(part)) return `(?:${part.slice(1, -1).split(",").map(literally).join("|")})`;
    return GLOB_PARTS.get(part) ?? literally(part);
  });
  return new RegExp(`^${pattern}$`).test(relativePath(cwd, file));
}

/** The file's path below a folder that is named from `cwd`, if it is there. */
export function pathBelow(cwd: string, folder: string, file: string): string | undefined {
  return within(resolve(cwd, folder), file) || undefined;
}

/** One operand for each test, without repeats. Undefined unless every test has a file. */
export function listOperands(tests: Test[], toOperand: (file: string, test: Test) => string): string[] | undefined {
  const operands = tests.map((test) => test.file && toOperand(test.file, test));
  return operands.every((operand) => operand !== undefined) ? [...new Set(operands)] : undefined;
}

import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isDependency } from "../../../core/errors/paths/file-kinds.ts";
import { unlessDefect } from "../../../core/failure.ts";
import { listFiles } from "../../files/list-files.ts";
import { locate } from "../../files/read-grant.ts";
import { isIgnored } from "../../git/ignored.ts";
import { type Root, within } from "../../root.ts";
import { optionsOfKind } from "../../runners/arguments.ts";
import type { TestRun } from "../../runners/runner.ts";
import type { Target } from "../../runners/selection.ts";
import { isTestFolder } from "../../runners/test-files.ts";
import { objectionToText } from "./words.ts";

/** No glob, even as the name of a real file: tape and node would expand it. */
const PLAIN_PATH = process.platform === "win32" ? /^(?:[a-z]:)?[\p{L}\d_./\\@ -]+$/iu : /^[\p{L}\d_./@ -]+$/u;

/** Why an operand could make a granted run load something that is not one of its tests. */
export async function objectionToOperand(root: Root, operand: string, granted: TestRun): Promise<string | undefined> {
  const { selection } = granted.runner;
  const problem = objectionToText(operand);
  if (problem) return problem;
  const target = selection.readOperand(operand, granted);
  if (!target) return "names no test of this project";

  const operands = [...granted.operands, ...listPossiblePaths(granted)];
  // An exclusion still holds against a filter, but not against a file that is named.
  if (selection.hasFilterOperands && operands.length === 0) return undefined;
  const files = await listTests(root, target, granted);
  if (typeof files === "string") return files;
  if (operands.length === 0 && optionsOfKind(granted, "filter").length === 0) return undefined;

  const { runner } = granted;
  const run = { ...granted, operands, options: granted.options.filter(({ kind }) => kind !== "name") };
  const isGranted = (file: string): boolean =>
    runner.selectsFile(run, file) && runner.selectsName(run, { file, names: target.names ?? [] });
  const isWithinGrant = selection.hasFilterOperands
    ? [...files, ...(await listMatches(root, target, run))].every(isGranted)
    : files.every(isGranted) && !(await isWiderFolder(target, run));
  return isWithinGrant ? undefined : "is not among the tests that the grant runs";
}

/** As a filter, `test` names a folder and also matches `src/live.test.js`. */
async function listMatches(root: Root, { path }: Target, { cwd }: TestRun): Promise<string[]> {
  const filter = `${within(cwd, resolve(cwd, path))}${path.endsWith("/") ? "/" : ""}`.toLowerCase();
  const files = (await listFiles(root)).map((file) => join(root.path, file));
  return files.filter((file) => within(cwd, file)?.toLowerCase().includes(filter));
}

/** A runner can find more in a folder than its tests, as node does fixtures, so it has to be in one of the grant's. */
async function isWiderFolder({ path, isPackage }: Target, { cwd, operands }: TestRun): Promise<boolean> {
  const absolute = resolve(cwd, path);
  if (isPackage || operands.length === 0 || !(await stat(absolute)).isDirectory()) return false;
  return operands.every((operand) => within(resolve(cwd, operand), absolute) === undefined);
}

/** In `mocha --new-flag test/unit`, the folder may be the flag's value, or all that the grant runs. */
function listPossiblePaths(run: TestRun): string[] {
  return optionsOfKind(run, "unknown")
    .flatMap(({ value }) => value ?? [])
    .filter((value) => run.args.includes(value) && (/[*/]/.test(value) || existsSync(resolve(run.cwd, value))));
}

/** The real paths of the project's test files at a path, or why it names none. */
async function listTests(root: Root, target: Target, { cwd, runner }: TestRun): Promise<string[] | string> {
  // `link/..` is the root to us, and the parent of wherever the link leads to the runner.
  if (!PLAIN_PATH.test(target.path) || target.path.split(/[/\\]/).includes(".."))
    return "is a pattern, or a path with .. in it. Name a file or a folder";
  const absolute = resolve(cwd, target.path);
  const written = within(cwd, absolute);
  const place = await locate(root, absolute).catch(unlessDefect);
  if (!place || written === undefined || isDependency(`${place.path}/`) || (await isLeftOut(root, place)))
    return "is none of the project's own files";

  // Both as written and after symlinks.
  const paths = [written, place.path];
  if (!(await stat(place.realPath)).isDirectory())
    return paths.every(runner.isTest) ? [place.realPath] : "does not look like a test file";
  const files = (await listFiles(root)).filter(runner.isTest).map((path) => join(root.path, path));
  const below = files.filter((file) => within(place.realPath, file));
  return below.length > 0 && (target.isPackage || paths.every(isTestFolder)) ? below : "is not a folder of tests";
}

async function isLeftOut(root: Root, { path, realPath }: { path: string; realPath: string }): Promise<boolean> {
  return path !== "" && isIgnored(root, realPath);
}

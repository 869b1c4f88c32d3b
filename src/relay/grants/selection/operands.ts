import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isDependency } from "../../../core/errors/paths/file-kinds.ts";
import { ignoreFailure } from "../../../core/failure.ts";
import { listFiles } from "../../files/list-files.ts";
import { locate } from "../../files/read-grant.ts";
import { isIgnored } from "../../git/ignored.ts";
import { type Root, relativeInside } from "../../root.ts";
import { listOptions } from "../../runners/arguments.ts";
import { isTestFolder } from "../../runners/paths.ts";
import type { OperandTests, TestRun } from "../../runners/runner.ts";
import { checkText } from "./options.ts";

/** A path with no glob characters. Even a real file's name may not have them, since tape and node would expand it. */
const PLAIN_PATH = process.platform === "win32" ? /^(?:[a-z]:)?[\p{L}\d_./\\@ -]+$/iu : /^[\p{L}\d_./@ -]+$/u;

/** Why an operand could make a granted run load something that is not one of its tests. Undefined when it is safe. */
export async function checkOperand(root: Root, operand: string, granted: TestRun): Promise<string | undefined> {
  const { selection } = granted.runner;
  const problem = checkText(operand);
  if (problem) return problem;
  const tests = selection.readOperand(operand, granted);
  if (!tests) return "names no test of this project";

  const operands = [...granted.operands, ...listPossiblePaths(granted)];
  // A filter only narrows the runner's own search, so the grant's exclusions still hold. A named file overrides them.
  if (selection.hasFilterOperands && operands.length === 0) return undefined;
  const files = await listTests(root, tests, granted);
  if (typeof files === "string") return files;
  if (operands.length === 0 && listOptions(granted, "filter").length === 0) return undefined;

  const { runner } = granted;
  const run = { ...granted, operands, options: granted.options.filter(({ kind }) => kind !== "name") };
  const isGranted = (file: string): boolean =>
    runner.selectsFile(run, file) && runner.selectsName(run, { file, names: tests.names ?? [] });
  const isWithinGrant = selection.hasFilterOperands
    ? [...files, ...(await listMatches(root, tests, run))].every(isGranted)
    : files.every(isGranted) && !(await isWiderFolder(tests, run));
  return isWithinGrant ? undefined : "is not among the tests that the grant runs";
}

/** Every file that an operand matches as a filter: `test` names a folder, and also matches `src/live.test.js`. */
async function listMatches(root: Root, { path }: OperandTests, { cwd }: TestRun): Promise<string[]> {
  const filter = `${relativeInside(cwd, resolve(cwd, path))}${path.endsWith("/") ? "/" : ""}`.toLowerCase();
  const files = (await listFiles(root)).map((file) => join(root.path, file));
  return files.filter((file) => relativeInside(cwd, file)?.toLowerCase().includes(filter));
}

/** A folder must be inside one of the grant's, since a runner may run more than tests in it, as node does fixtures. */
async function isWiderFolder({ path, isPackage }: OperandTests, { cwd, operands }: TestRun): Promise<boolean> {
  const absolute = resolve(cwd, path);
  if (isPackage || operands.length === 0 || !(await stat(absolute)).isDirectory()) return false;
  return operands.every((operand) => relativeInside(resolve(cwd, operand), absolute) === undefined);
}

/** Values of unknown options that may really be operands, like the folder in `mocha --new-flag test/unit`. */
function listPossiblePaths(run: TestRun): string[] {
  return listOptions(run, "unknown")
    .flatMap(({ value }) => value ?? [])
    .filter((value) => run.args.includes(value) && (/[*/]/.test(value) || existsSync(resolve(run.cwd, value))));
}

/** The real paths of the project's test files at a path, or why it names none. */
async function listTests(root: Root, tests: OperandTests, { cwd, runner }: TestRun): Promise<string[] | string> {
  // We would resolve `link/..` to the root, but the runner resolves it to the parent of the link's tests.
  if (!PLAIN_PATH.test(tests.path) || tests.path.split(/[/\\]/).includes(".."))
    return "is a pattern, or a path with .. in it. Name a file or a folder";
  const absolute = resolve(cwd, tests.path);
  const written = relativeInside(cwd, absolute);
  const place = await locate(root, absolute).catch(ignoreFailure);
  if (!place || written === undefined || isDependency(`${place.path}/`) || (await isLeftOut(root, place)))
    return "is none of the project's own files";

  // The path must look like a test both as written and after following symlinks.
  const paths = [written, place.path];
  if (!(await stat(place.realPath)).isDirectory())
    return paths.every(runner.isTest) ? [place.realPath] : "does not look like a test file";
  const files = (await listFiles(root)).filter(runner.isTest).map((path) => join(root.path, path));
  const below = files.filter((file) => relativeInside(place.realPath, file));
  return below.length > 0 && (tests.isPackage || paths.every(isTestFolder)) ? below : "is not a folder of tests";
}

async function isLeftOut(root: Root, { path, realPath }: { path: string; realPath: string }): Promise<boolean> {
  return path !== "" && isIgnored(root, realPath);
}

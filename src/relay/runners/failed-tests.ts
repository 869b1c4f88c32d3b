import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDependency, isTestFile } from "../../core/errors/paths/file-kinds.ts";
import type { RecognisedError } from "../../core/errors/recognition.ts";
import { isOwn } from "../../core/errors/thrown.ts";
import { git } from "../git/run.ts";
import { type Root, relativeInside, tryRealPath } from "../root.ts";
import type { Command } from "../run/command.ts";
import { listOptions } from "./arguments.ts";
import { findTestRun } from "./index.ts";
import type { Test, TestRun } from "./runner.ts";

export interface FailedTest extends Test {
  project: string | undefined;
  /** The files that declare a test of this name. A file that declares it more than once is listed twice. */
  declaredIn: string[];
}

/** Nothing that a runner or a shell would read as an option, a pattern or more than one word. */
const PLAIN_PATH = /^[\p{L}\d_][\p{L}\d_./@-]*$/u;

/**
 * The same command, limited to the tests that failed. Undefined when that cannot be done, or would gain nothing.
 * Names and paths come from a program's output, so each is used only to choose among what the command runs already.
 */
export async function narrowCommand(
  root: Root,
  command: Command,
  failures: RecognisedError[],
): Promise<Command | undefined> {
  const run = await findTestRun(root, command);
  if (!run || run.launch.typedCount === undefined || failures.length === 0) return undefined;
  if (run.isAmbiguous || listOptions(run, "varying", "coverage", "noVerdict").length > 0) return undefined;
  const tests: Test[] = [];
  for (const failure of failures) {
    const { names, file } = await findFailedTest(root, run, failure);
    tests.push({ names, file: file && PLAIN_PATH.test(relativeInside(run.cwd, file) ?? "") ? file : undefined });
  }

  const { runner, args, operandIndexes, launch } = run;
  const narrowing = runner.narrow(run, tests);
  const firstTyped = Math.max(args.length - (launch.typedCount ?? 0), 0);
  const hasNameFilter = listOptions(run, "name").length > 0;
  // An operand adds to those of a script, and a second name filter adds to the first or replaces it.
  const unfiltered = { ...run, options: run.options.filter(({ kind }) => kind !== "name") };
  const mayReplace =
    operandIndexes.every((at) => at >= firstTyped) && tests.every((test) => runner.selectsName(unfiltered, test));
  const operands = mayReplace && narrowing.operands?.join() !== run.operands.join() ? narrowing.operands : undefined;
  const filters = hasNameFilter ? undefined : narrowing.filters;
  if (!operands && !filters) return undefined;

  const typed = args.slice(firstTyped).filter((_, at) => !operands || !operandIndexes.includes(firstTyped + at));
  const added = [...(narrowing.settings ?? []), ...(filters ?? [])];
  const last = args.length > operandIndexes.length ? run.options.at(-1) : undefined;
  // An option that we do not know might take the first operand as its value.
  if (added.length === 0 && last?.kind === "unknown" && last.value === undefined) return undefined;
  const [program, ...rest] = command.argv;
  const start = rest.slice(0, rest.length - (args.length - firstTyped));
  const separator = launch.needsSeparator ? ["--"] : [];
  return { ...command, argv: [program, ...start, ...separator, ...typed, ...added, ...(operands ?? [])] };
}

/** Which test of a run an error is from. The file is given only if it is the project's own and the run selects it. */
export async function findFailedTest(root: Root, run: TestRun, error: RecognisedError): Promise<FailedTest> {
  const { runner, cwd, operands } = run;
  const names = error.testName ? runner.splitName(error.testName) : [];
  const declaredIn = await findDeclarations(root, run, names);
  const isRun = (file: string | undefined): file is string =>
    file !== undefined && isProjectFile(root, file) && runner.selectsFile(run, file);

  const reported = runner
    .readResults(error.excerpt, run)
    .find((result) => result.status === "failed" && result.names.at(-1) === names.at(-1));
  const onStack = [error, ...error.causes].flatMap(({ frames }) => frames.filter(isOwn)).map(({ file }) => file);
  const declaring = [...new Set(declaredIn)].filter(isRun);
  // Clues to the file, best first. The stack alone is a weak one: a shared or inherited test runs from another file.
  const candidates = [
    [reported?.file],
    operands.length === 1 ? operands.map((operand) => resolve(cwd, operand.replace(/::.*/s, ""))) : [],
    declaring.filter((file) => onStack.some((printed) => isPrintedAs(file, printed))),
    onStack
      .filter((printed) => /[._-](?:test|spec)\.[cm]?[jt]sx?$/.test(printed))
      .map((printed) => resolve(cwd, printed)),
    names.length > 0 ? declaring : onStack.filter(isTestFile).map((printed) => resolve(cwd, printed)),
  ].map((files) => [...new Set(files)].filter(isRun));
  const [file] = candidates.find((files) => files.length === 1) ?? [];
  return { names, file, project: reported?.project, declaredIn };
}

async function findDeclarations(root: Root, { runner }: TestRun, names: string[]): Promise<string[]> {
  const texts = runner.listDeclarationTexts(names);
  if (names.length === 0 || texts.some((text) => /[\0\n]/.test(text))) return [];
  const scope = root.repository ? ["--untracked"] : ["--no-index", "--exclude-standard"];
  const patterns = texts.flatMap((text) => ["-e", text]);
  const paths = [...runner.sources, ":(exclude,glob)**/node_modules/**"];
  const flags = ["--no-color", "--no-full-name", "-czF"];
  const { stdout } = await git(root.path, ["grep", ...scope, ...flags, ...patterns, "--", ...paths]);
  return [...stdout.matchAll(/^(.+)\0(\d+)$/gm)].flatMap(([, file = "", count]) =>
    Array.from({ length: Math.min(Number(count), 2) }, () => join(root.path, file)),
  );
}

/** Links are refused, since they could lead anywhere. */
function isProjectFile(root: Root, file: string): boolean {
  const path = relativeInside(root.path, file);
  return path !== undefined && !isDependency(path) && tryRealPath(file) === file && statSync(file).isFile();
}

/** Go prints only a file's name, and cargo a path from the top of the workspace. */
function isPrintedAs(file: string, printed: string): boolean {
  const path = file.replaceAll("\\", "/");
  return path === printed || path.endsWith(`/${printed}`);
}

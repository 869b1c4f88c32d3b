import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDependency, isTestFile } from "../../core/errors/paths/file-kinds.ts";
import type { RecognisedError } from "../../core/errors/recognition.ts";
import { isOwn } from "../../core/errors/thrown.ts";
import { printable } from "../../core/text/printable.ts";
import { git } from "../git/run.ts";
import { type Root, relativeInside, tryRealPath } from "../root.ts";
import type { Command } from "../run/command.ts";
import { listOptions, type Option } from "./arguments.ts";
import { findTestRun } from "./index.ts";
import { readSmallFile } from "./paths.ts";
import type { Test, TestResult, TestRun } from "./runner.ts";

interface FailedTest extends Test {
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
  const fromCwd = (printed: string): string => resolve(cwd, printed);
  // Clues to the file, best first. The stack alone is a weak one: a shared or inherited test runs from another file.
  const candidates = [
    [reported?.file],
    operands.length === 1 ? operands.map((operand) => resolve(cwd, operand.replace(/::.*/s, ""))) : [],
    declaring.filter((file) => onStack.some((printed) => isPrintedAs(file, printed))),
    onStack.filter((printed) => /[._-](?:test|spec)\.[cm]?[jt]sx?$/.test(printed)).map(fromCwd),
    names.length > 0 ? declaring : onStack.filter(isTestFile).map(fromCwd),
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

/** These change only how a run is reported, or are what a runner sets anyway. */
const NEUTRAL_VARIABLE =
  /^(?:(?:CI|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|RUST_BACKTRACE|PYTHONUNBUFFERED)=|NODE_ENV=test$)/;
/** No runner's own line is longer, and the patterns that read lines need a bound. */
const LONG_LINE = /^(.{500}).+$/gm;

interface RunPair {
  earlier: TestRun;
  later: TestRun;
  output: string;
  results: TestResult[];
}

/**
 * The failed tests that a later run's output shows to have run and passed. The output may be only a part, as after
 * `| tail`, and the exit code is not known.
 */
export async function findPassedTests(
  root: Root,
  failed: { command: Command; errors: RecognisedError[] },
  run: { command: Command; output: string },
): Promise<RecognisedError[]> {
  const failures = failed.errors.filter(({ testName }) => testName);
  if (failures.length === 0) return [];
  const [earlier, later] = await Promise.all([findTestRun(root, failed.command), findTestRun(root, run.command)]);
  if (!earlier || earlier.runner !== later?.runner || listOptions(later, "noVerdict").length > 0) return [];
  if (!areSame(listConditions(failed.command, earlier), listConditions(run.command, later))) return [];

  const output = printable(run.output).replace(LONG_LINE, "$1");
  const results = later.runner.readResults(output, later);
  const passed: RecognisedError[] = [];
  for (const error of failures) {
    const test = await findFailedTest(root, earlier, error);
    if (hasPassed(test, { earlier, later, output, results })) passed.push(error);
  }
  return passed;
}

function hasPassed(test: FailedTest, { earlier, later, output, results }: RunPair): boolean {
  const relevant = results.filter((result) => mayBeAbout(result, test));
  if (relevant.some(({ status }) => status !== "passed")) return false;
  if (relevant.some((result) => isOwnLine(result, test, earlier, later))) return true;
  const selectsName = isSameSelection(earlier, later) || (!later.isAmbiguous && later.runner.selectsName(later, test));
  if (!selectsName) return false;
  if (relevant.some(({ names, file }) => names.length === 0 && file && test.file)) return true;
  return coversFile(test, earlier, later) && later.runner.hasPassingSummary(output, later, test);
}

/** Whether a result may be about this test, a suite around it, or its file. */
function mayBeAbout({ names, file, project, status }: TestResult, test: FailedTest): boolean {
  if (file && test.file && file !== test.file && file !== dirname(test.file)) return false;
  if (project && test.project && project !== test.project) return false;
  if (names.length === 0) return true;
  const isSkippedSuite = status === "skipped" && test.names.includes(names.at(-1) ?? "");
  return isSkippedSuite || endsWith(names, test.names) || endsWith(test.names, names);
}

/** Whether a result can only be this test's. Tests in other files and suites can have the same name. */
function isOwnLine({ names, file }: TestResult, test: FailedTest, earlier: TestRun, later: TestRun): boolean {
  if (!test.file || !endsWith(names, test.names)) return false;
  if (file === test.file && names.length === test.names.length) return true;
  if (file === undefined && !isSameSelection(earlier, later) && !later.runner.selectsFile(later, test.file))
    return false;
  const rivals = test.declaredIn.filter((each) =>
    file ? each === file : each === test.file || later.isAmbiguous || later.runner.selectsFile(later, each),
  );
  // The names of its suites tell a test from others in its file, and from those of files that have no such suite.
  const [suite = "", inner] = test.names;
  const left = inner ? [...new Set(rivals)].filter((each) => readSmallFile(each).includes(suite)) : rivals;
  return left.length === 1 && left[0] === test.file;
}

/** Whether a run that passed as a whole must have included the test's file. */
function coversFile(test: FailedTest, earlier: TestRun, later: TestRun): boolean {
  if (listOptions(later, "varying").length > 0) return false;
  const filters = formatOptions(earlier, "filter");
  if (!formatOptions(later, "filter").every((filter) => filters.includes(filter))) return false;
  if (!areSame(formatOptions(earlier, "unknown", "unclear"), formatOptions(later, "unknown", "unclear"))) return false;
  if (isSameSelection(earlier, later)) return true;
  if (!test.file || earlier.isAmbiguous || later.isAmbiguous || !later.runner.selectsFile(later, test.file))
    return false;
  // A runner's settings can leave files out, and another folder can have other settings.
  const [operand = "", another] = later.operands;
  return earlier.cwd === later.cwd || (!another && resolve(later.cwd, operand.replace(/::.*/s, "")) === test.file);
}

function isSameSelection(earlier: TestRun, later: TestRun): boolean {
  return earlier.cwd === later.cwd && earlier.args.join("\0") === later.args.join("\0");
}

/** The variables and options that can decide a result. A pass in another time zone says nothing about the failure. */
function listConditions({ env }: Command, run: TestRun): string[] {
  const variables = Object.entries({ ...env, ...run.launch.env }).map((variable) => variable.join("="));
  return [...variables.filter((variable) => !NEUTRAL_VARIABLE.test(variable)), ...formatOptions(run, "condition")];
}

function formatOptions(run: TestRun, ...kinds: Option["kind"][]): string[] {
  return listOptions(run, ...kinds).map(({ flag, value }) => `${flag}=${value ?? ""}`);
}

function areSame(a: string[], b: string[]): boolean {
  return a.toSorted().join("\0") === b.toSorted().join("\0");
}

function endsWith(names: string[], end: string[]): boolean {
  return end.length <= names.length && end.every((name, at) => name === names[names.length - end.length + at]);
}

import { dirname, resolve } from "node:path";
import type { RecognisedError } from "../../core/errors/recognition.ts";
import { printable } from "../../core/text/printable.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { listOptions, type Option } from "./arguments.ts";
import { type FailedTest, findFailedTest } from "./failed-tests.ts";
import { findTestRun } from "./index.ts";
import { readSmallFile } from "./paths.ts";
import type { TestResult, TestRun } from "./runner.ts";

/** These change only how a run is reported, or are what a runner sets anyway. */
const NEUTRAL_VARIABLE =
  /^(?:(?:CI|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|RUST_BACKTRACE|PYTHONUNBUFFERED)=|NODE_ENV=test$)/;
/** No runner's own line is longer, and the patterns that read lines need a bound. */
const LONG_LINE = /^(.{500}).+$/gm;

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

interface RunPair {
  earlier: TestRun;
  later: TestRun;
  output: string;
  results: TestResult[];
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

import { resolve } from "node:path";
import { relativeInside } from "../root.ts";
import { hasOption, listOptions } from "./arguments.ts";
import { filterByName, JAVASCRIPT } from "./javascript.ts";
import { listTestFiles, relativePath } from "./paths.ts";
import { COUNT, matchesPattern, matchGroups, type Runner, readPath, TEXT, type TestResult } from "./runner.ts";

/** A project's label stands between bars, or in colour between spaces. */
const RESULT =
  /^ (?<mark>[✓↓×❯]|FAIL ) (?:[| ](?<project>[^|\n]{1,80}?)[| ] )?(?<file>\S+\.[cm]?[jt]sx?)(?::\d+:\d+)?(?: > (?<name>.+?)(?: \d+ms)?| \((?<counts>\d+ tests?[^)\n]*)\).*| \[ .*)$/gm;
const SUMMARY = /^ *Test Files {2}\d+ passed.*\n +Tests {2}\d+ passed/m;
const FAILURE = /^ *(?:(?:Test Files|Tests|Type Errors) {2}\d+ failed|Errors {2}\d+ error|FAIL )/m;
const LINE_FILTER = /:\d+$/;
const OTHER_VERB = /^(?:list|bench|init|related|watch|dev|complete|typecheck)$/;

export const vitest: Runner = {
  name: "vitest",
  ...JAVASCRIPT,
  countOwnWords([program, verb = ""]) {
    if (program !== "vitest" || OTHER_VERB.test(verb)) return undefined;
    return verb === "run" ? 2 : 1;
  },
  options: {
    neutral: `--run --watch --no-watch --reporter= --silent? --color --no-color --bail= --passWithNoTests
      --hideSkippedTests --no-coverage --maxWorkers= --no-file-parallelism --no-cache`,
    name: "-t= --testNamePattern= --test-name-pattern=",
    filter: "--exclude= --project= --dir= --tags-filter=",
    varying: "--changed? --shard=",
    condition: "--testTimeout= --hookTimeout= --retry= --environment= --config= -c= --mode= --no-isolate",
    coverage: "--coverage --coverage.enabled",
    noVerdict: "-u --update --merge-reports? --mergeReports?",
    unclear: "--root= -r=",
  },
  selection: {
    switches: "--run --no-watch --no-color --no-coverage --hideSkippedTests --passWithNoTests --no-file-parallelism",
    values: {
      "-t --testNamePattern --project": TEXT,
      // Any other name is imported, even one that is built into another version, such as `basic`.
      "--reporter": ["default", "verbose", "dot", "json", "tap", "tap-flat", "junit"],
      "--bail": COUNT,
    },
    hasFilterOperands: true,
    // A test that is named by its line runs even if it is marked as skipped.
    readOperand: (operand) => (OTHER_VERB.test(operand) || LINE_FILTER.test(operand) ? undefined : readPath(operand)),
  },
  selectsFile({ cwd, operands }, file) {
    const path = relativeInside(cwd, file)?.toLowerCase();
    const toFilter = (operand: string): string =>
      relativePath(cwd, resolve(cwd, operand.replace(LINE_FILTER, ""))) + (operand.endsWith("/") ? "/" : "");
    if (path === undefined) return false;
    return operands.length === 0 || operands.some((operand) => path.includes(toFilter(operand).toLowerCase()));
  },
  selectsName: (run, { names }) =>
    !run.operands.some((operand) => LINE_FILTER.test(operand)) &&
    listOptions(run, "name").every(({ value = "" }) => matchesPattern(value, names.join(" "))),
  readResults: (output, { cwd }) =>
    matchGroups(output, RESULT).flatMap(({ mark, project, file = "", name, counts = "" }): TestResult[] => {
      const status = mark === "✓" ? "passed" : mark === "↓" ? "skipped" : "failed";
      // Some of the file's tests failed or were skipped, and the line does not say which.
      if (mark === "❯" || (status === "passed" && counts.includes("|"))) return [];
      return [{ status, project, file: resolve(cwd, file), names: name?.split(" > ") ?? [] }];
    }),
  hasPassingSummary: (output) => SUMMARY.test(output) && !FAILURE.test(output),
  narrow(run, tests) {
    if (run.operands.some((operand) => LINE_FILTER.test(operand))) return {};
    return {
      operands: listTestFiles(run, tests),
      filters: filterByName("--testNamePattern", tests),
      settings: hasOption(run, "--no-coverage") ? [] : ["--coverage.enabled=false"],
    };
  },
};

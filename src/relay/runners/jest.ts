import { dirname, resolve } from "node:path";
import { relativeInside } from "../root.ts";
import { hasOption, listOptions } from "./arguments.ts";
import { filterByName, JAVASCRIPT, readOutline } from "./javascript.ts";
import { findUpwards, listTestFiles, namesFile } from "./paths.ts";
import { matchesPattern, type Runner, readPath, TEXT, type TestResult } from "./runner.ts";

const FILE = /^ ?(?<mark>PASS|FAIL) {1,2}(?:(?<project>\S.{0,80}?) {1,2})??(?<file>\S+\.[cm]?[jt]sx?)(?: \(.*\))?$/m;
const TEST = /^(?<mark>[✓√✕×]|○ skipped|✎ todo|●) (?<name>.+?)(?: \([\d.]+ m?s\))?$/;
const SUMMARY = /^Test Suites: (?:\d+ skipped, )?\d+ passed.*\nTests: +(?:\d+ (?:skipped|todo), )*\d+ passed/m;
const FAILURE = /^(?:(?:Test Suites|Tests): +\d+ failed| ?FAIL )/m;

export const jest: Runner = {
  name: "jest",
  ...JAVASCRIPT,
  countOwnWords: ([program]) => (program === "jest" ? 1 : undefined),
  options: {
    neutral: `--verbose --silent --ci --colors --color --no-color --no-colors --runInBand -i --maxWorkers= -w= --bail -b
      --passWithNoTests --forceExit --detectOpenHandles --no-cache --no-coverage --watchAll --runTestsByPath`,
    name: "-t= --testNamePattern= --test-name-pattern=",
    varying: "-o --onlyChanged -f --onlyFailures --lastCommit --changedSince= --shard=",
    condition: "--testTimeout= --env= --config= -c=",
    coverage: "--coverage --collectCoverage",
    noVerdict: "-u --updateSnapshot --listTests",
    unclear: `--rootDir= --testPathPattern= --testPathPatterns= --test-path-pattern= --test-path-patterns=
      --findRelatedTests`,
  },
  selection: {
    switches: `--verbose --silent --json --colors --no-color --no-colors --noStackTrace --expand --no-coverage --bail -b
      --runInBand -i --runTestsByPath --passWithNoTests --ci`,
    values: {
      "-t --testNamePattern": TEXT,
      "--testPathPattern --testPathPatterns": "operand",
      "--reporters": ["default"],
    },
    hasListOptions: true,
    hasFilterOperands: true,
    readOperand: readPath,
  },
  selectsFile(run, file) {
    const { cwd, operands } = run;
    const path = relativeInside(dirname(findUpwards(cwd, "package.json") ?? resolve(cwd, "package.json")), file);
    const isPattern = !hasOption(run, "--runTestsByPath");
    // Versions differ on whether a pattern sees the folders above the project, so it has to match without them.
    const matches = (operand: string): boolean =>
      namesFile(cwd, operand, file) || (isPattern && matchesPattern(operand.replace(/^\.\//, "^"), path ?? "", "i"));
    return path !== undefined && (operands.length === 0 || operands.some(matches));
  },
  selectsName: (run, { names }) =>
    listOptions(run, "name").every(({ value = "" }) => matchesPattern(value, names.join(" "), "i")),
  readResults: (output, { cwd }) =>
    output.split(/^(?= ?(?:PASS|FAIL) )/m).flatMap((section): TestResult[] => {
      const { mark, project, file: printed } = FILE.exec(section)?.groups ?? {};
      const file = printed && resolve(cwd, printed);
      const tests = readOutline(section.replace(FILE, ""), readTest).map((test) => ({ ...test, file, project }));
      const isWhole = mark === "PASS" && !/^Tests: .*skipped/m.test(output);
      return isWhole ? [{ status: "passed", names: [], file, project }, ...tests] : tests;
    }),
  hasPassingSummary: (output) => SUMMARY.test(output) && !FAILURE.test(output),
  narrow: (run, tests) => ({
    operands: listTestFiles(run, tests),
    filters: filterByName("--testNamePattern", tests),
    settings: hasOption(run, "--no-coverage") ? [] : ["--coverage=false"],
  }),
};

function readTest(text: string): { name: string; status: TestResult["status"] } | undefined {
  const { mark = "", name } = TEST.exec(text)?.groups ?? {};
  if (!name) return undefined;
  if (mark === "●") return { name: name.split(" › ").at(-1) ?? name, status: "failed" };
  return { name, status: "✓√".includes(mark) ? "passed" : "✕×".includes(mark) ? "failed" : "skipped" };
}

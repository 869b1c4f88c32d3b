import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { hasOption, listOptionValues } from "./arguments.ts";
import { isTestFolder, listOperands, namesFile, pathBelow, readSmallFile, relativePath } from "./paths.ts";
import { areIdentifiers, PYTHON } from "./python.ts";
import {
  matchGroups,
  type OperandTests,
  type Runner,
  TEXT,
  type Test,
  type TestResult,
  type TestRun,
} from "./runner.ts";

/** Before Python 3.11 the brackets do not repeat the method. A docstring's first line can come before the dots. */
const RESULT =
  /^(?<method>\w+) \((?<path>[\w.]+)\)(?:\n(?!\w+ \().*)? \.\.\. (?<status>ok$|FAIL|ERROR|skipped|expected failure)/gm;
const SUMMARY = /^Ran (?<ran>\d+) tests? in [\d.]+s\n\n?OK(?: \((?<others>.*)\))?$/m;

export const unittest: Runner = {
  name: "unittest",
  ...PYTHON,
  countOwnWords: ([program]) => (program === "unittest" ? 1 : undefined),
  options: {
    neutral: `-v --verbose -q --quiet -f --failfast -b --buffer -c --catch --locals --durations=
      -s= --start-directory= -p= --pattern= -t= --top-level-directory=`,
    name: "-k=",
  },
  selection: {
    switches: "-v --verbose -q --quiet -f --failfast -b --buffer --locals",
    values: { "-k": TEXT },
    joinsShortOptions: true,
    // After `discover`, operands say where to search and which files to import.
    readOperand: (operand, run) =>
      run.operands[0]?.toLowerCase() === "discover" ? undefined : readTestName(operand, run.cwd),
  },
  selectsFile(run, file) {
    if (!isDiscovery(run)) return listNames(run).some((name) => startsWithName(name, toModule(run.cwd, file)));
    const [, startOperand = ".", patternOperand = "test*.py"] = run.operands;
    const start = resolve(run.cwd, listOptionValues(run, "-s", "--start-directory").at(-1) ?? startOperand);
    const pattern = listOptionValues(run, "-p", "--pattern").at(-1) ?? patternOperand;
    const folders = pathBelow(start, ".", file)?.split("/").slice(0, -1);
    // Discovery enters only packages.
    const isReached = folders?.every((_, at) => existsSync(join(start, ...folders.slice(0, at + 1), "__init__.py")));
    return isReached === true && namesFile(dirname(file), pattern, file);
  },
  selectsName(run, { file, names }) {
    const name = [...(file ? [toModule(run.cwd, file)] : []), ...names].join(".");
    const patterns = listOptionValues(run, "-k");
    const isListed = isDiscovery(run) || listNames(run).some((listed) => startsWithName(name, listed));
    return isListed && (patterns.length === 0 || patterns.some((text) => names.join(".").includes(text)));
  },
  readResults: (output, { cwd }) =>
    matchGroups(output, RESULT).map(({ method = "", path = "", status = "" }): TestResult => {
      const parts = (path.endsWith(`.${method}`) ? path : `${path}.${method}`).split(".");
      const file = `${join(cwd, ...parts.slice(0, -2))}.py`;
      return {
        status: status === "ok" ? "passed" : /^(?:FAIL|ERROR)/.test(status) ? "failed" : "skipped",
        names: parts.slice(-2),
        file: existsSync(file) ? file : undefined,
      };
    }),
  hasPassingSummary(output) {
    const { ran, others = "" } = SUMMARY.exec(output)?.groups ?? {};
    const notPassed = (others.match(/\d+/g) ?? []).reduce((sum, count) => sum + Number(count), 0);
    return Number(ran) > notPassed && !/^(?:FAILED \(|(?:FAIL|ERROR): \w+ \()/m.test(output);
  },
  narrow(run, tests) {
    // Discovery from another folder imports modules from there, which naming them would not.
    if (run.operands[0] === "discover" && (run.operands.length > 1 || run.options.some(({ value }) => value))) {
      const isPlain = tests.every(({ names }) => areIdentifiers(names));
      return { filters: isPlain ? tests.map(({ names }) => `-k=${names.join(".")}`) : undefined };
    }
    if (hasOption(run, "-s", "--start-directory", "-p", "--pattern", "-t", "--top-level-directory")) return {};
    const ids = listOperands(tests, (file, { names }) => [toModule(run.cwd, file), ...names].join("."));
    const isSafe = ids?.every((id) => areIdentifiers(id.split("."))) && tests.every(isTestMethod);
    return { operands: isSafe ? ids : undefined };
  },
};

/** unittest calls whatever a dotted name leads to, so it has to be a test method of a class that the file declares. */
function isTestMethod({ file = "", names }: Test): boolean {
  const source = readSmallFile(file);
  const isDeclared = PYTHON.listDeclarationTexts(names).some((text) => source.includes(text));
  return names.length === 2 && names[1]?.startsWith("test") === true && isDeclared;
}

/** A file or dotted name must import only the project's packages, and end at a module, a test class or a test. */
function readTestName(operand: string, cwd: string): OperandTests | undefined {
  const isFile = operand.endsWith(".py") && existsSync(resolve(cwd, operand));
  const parts = isFile ? relativePath(cwd, resolve(cwd, operand)).slice(0, -3).split("/") : operand.split(".");
  if (!areIdentifiers(parts)) return undefined;
  const paths = parts.map((_, at) => parts.slice(0, at + 1).join("/"));
  const end = paths.findIndex((path) => existsSync(join(cwd, `${path}.py`)));
  // If a folder is not a package, an installed module of the same name would be imported in its place.
  const isOwn = (folder: string): boolean => existsSync(join(cwd, folder, "__init__.py")) || isTestFolder(folder);
  if (end < 0 || !paths.slice(0, end).every(isOwn)) return undefined;

  const path = `${paths[end]}.py`;
  const names = parts.slice(end + 1);
  const [suite, method = "test", ...deeper] = names;
  const isSuite =
    suite === undefined ||
    new RegExp(String.raw`^class (?=${suite}\()[^:]*(?:Test|Case)`, "m").test(readSmallFile(join(cwd, path)));
  return isSuite && method.startsWith("test") && deeper.length === 0 ? { path, names } : undefined;
}

function isDiscovery({ operands }: TestRun): boolean {
  return operands.length === 0 || operands[0] === "discover";
}

function listNames({ cwd, operands }: TestRun): string[] {
  return operands.map((operand) => (operand.endsWith(".py") ? toModule(cwd, resolve(cwd, operand)) : operand));
}

function toModule(cwd: string, file: string): string {
  return relativePath(cwd, file).replace(/\.py$/, "").replaceAll("/", ".");
}

function startsWithName(name: string, start: string): boolean {
  return `${name}.`.startsWith(`${start}.`);
}

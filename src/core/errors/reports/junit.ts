import { toCleanLines, writeFailure } from "./failure-block.ts";
import { type Fault, JunitParser, type TestCase } from "./junit-parser.ts";

export const SCRIPT_FILE = /\.[cm]?[jt]sx?$/;
const BY_PYTEST = /^E {3}/m;
const BY_JVM = /^\s*at \S+\(\w+\.(?:java|kt|scala|groovy):\d+\)/m;
const JVM_TYPE = /^(?:java|kotlin|scala|org|com|junit)\.[\w.$]+$/;
const BY_JAVASCRIPT = /\.[cm]?[jt]sx?(?::\d+:\d+|\))|\(node:\w|ERR_TEST_FAILURE/;
const BY_JEST = /[\\/]jest-(?:circus|jasmine2)[\\/]/;
const GO_VERDICT = /^(?:Failed|No test result found|Build error|Runtime error)$/;
const GO_TEST = /^(?:Test|Example|Fuzz|Benchmark)\S*$/;
const PYTHON_CLASS = /^[A-Z]/;
const JEST_NO_TEST = "Test suite failed to run";

/** JUnit's XML, whose failures hold what each runner would have printed. */
export function expandJunit(lines: readonly string[]): readonly string[] {
  const start = lines.findIndex((line) => line.includes("<testcase "));
  if (start < 0) return lines;
  const closing = lines.findLastIndex((line) => line.includes("</testsuite"));
  const end = closing < start ? lines.length : closing + 1;
  const failed: TestCase[] = [];
  const parser = new JunitParser((testCase) => testCase.outcome === "failed" && failed.push(testCase));
  parser.write(lines.slice(start, end).join("\n"));
  parser.end({ keepsCutFailure: true });
  const failures = failed.flatMap((testCase, at) => {
    const isParent = [failed[at - 1], failed[at + 1]].some((other) => isGoParent(testCase, other));
    return isParent || isJestRepeat(testCase) ? [] : writeFaults(testCase).flat();
  });
  return failures.length > 0 ? [...lines.slice(0, start), ...failures, ...lines.slice(end)] : lines;
}

/** A Go test is listed as failed next to its subtest that failed: before it, or by gotestsum after it. */
export function isGoParent({ classname, name }: TestCase, other: TestCase | undefined): boolean {
  return GO_TEST.test(name) && other?.classname === classname && other.name.startsWith(`${name}/`);
}

/** jest-junit lists a file that did not run twice: as the console does, and with the error's fields as JSON. */
export function isJestRepeat({ classname, faults: [fault] }: TestCase): boolean {
  return classname === JEST_NO_TEST && fault?.body.startsWith("{") === true;
}

export function isJavaScript({ classname, name, faults }: TestCase): boolean {
  const isJestName = classname === name || classname === JEST_NO_TEST;
  return SCRIPT_FILE.test(classname) || isJestName || faults.some(({ body }) => BY_JAVASCRIPT.test(body));
}

/** The lines of each of a case's failures, as its runner prints them on the console. */
export function writeFaults(testCase: TestCase): string[][] {
  return testCase.faults.map((fault) => writeFault(testCase, fault));
}

function writeFault(testCase: TestCase, fault: Fault): string[] {
  const body = fault.body.replace(/^\s*\n/, "").trimEnd();
  const error = body || [fault.type, fault.message].filter(Boolean).join(": ");
  if (GO_VERDICT.test(fault.message) && !fault.type) return toCleanLines(writeGoFailure(testCase, body));
  if (testCase.suite === "pytest" || BY_PYTEST.test(error)) {
    const title =
      fault.message === "collection failure" ? `ERROR collecting ${testCase.name}` : namePythonTest(testCase);
    return toCleanLines(`___ ${title} ___\n${error}\n=== end of report ===`);
  }
  if (BY_JVM.test(error) || JVM_TYPE.test(fault.type))
    return toCleanLines(`${nameJvmTest(testCase)} -- Time elapsed: 0 s <<< FAILURE!\n${error}\n`);
  if (body && !isJavaScript(testCase)) return toCleanLines(`${body}\n`);
  return writeScriptFailure(testCase, error || "test failed");
}

function writeGoFailure({ classname, name, crash = "" }: TestCase, body: string): string {
  const hasHeading = !GO_TEST.test(name) || body.includes(`--- FAIL: ${name} `);
  // Version 1 of go-junit-report takes the indentation off.
  const log = /^\S+\.go:\d+: /.test(body) ? body.replace(/^/gm, "    ") : body;
  const lines = [hasHeading ? "" : `--- FAIL: ${name} (0.00s)`, log, crash, `FAIL\t${classname}\t0.000s\n`];
  return lines.filter(Boolean).join("\n");
}

function writeScriptFailure(testCase: TestCase, error: string): string[] {
  const { classname, name } = testCase;
  if (classname === JEST_NO_TEST) return toCleanLines(`${error}\n`);
  if (SCRIPT_FILE.test(classname) && name === classname)
    return toCleanLines(` FAIL  ${name} [ ${name} ]\n${error}\n⎯⎯⎯`);
  const title = nameScriptTest(testCase);
  if (classname === name || BY_JEST.test(error))
    return toCleanLines(`  ● ${title}\n\n${error.replace(/^/gm, "    ")}\n`);
  return writeFailure(title, error.replaceAll("Caused by: Caused by: ", "Caused by: "));
}

/** Vitest's `classname` is the file, Node's is a constant, and Jest's repeats the name. */
export function nameScriptTest({ classname, name }: TestCase): string {
  const isSuite = classname !== "test" && !SCRIPT_FILE.test(classname) && !name.startsWith(classname);
  return (isSuite ? `${classname} > ${name}` : name).replaceAll(" › ", " > ").replace(/\s+/g, " ").trim();
}

export function namePythonTest({ classname, name }: TestCase): string {
  return [...classname.split(".").filter((part) => PYTHON_CLASS.test(part)), name].join(".");
}

export function findPythonFile({ classname }: TestCase): string {
  const names = classname.split(".").filter((part) => !PYTHON_CLASS.test(part));
  return `${names.join("/")}.py`;
}

/** Where Surefire puts a nested class's tests in the outer class's report, its console names the outer class too. */
export function findJvmClass({ suite, classname }: TestCase): string {
  return classname.startsWith(`${suite}$`) ? suite : classname;
}

/** A class whose set-up failed is listed with no name, or with its own. */
function nameJvmTest(testCase: TestCase): string {
  return [...new Set([findJvmClass(testCase), testCase.name])].filter(Boolean).join(".");
}

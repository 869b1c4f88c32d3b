import { execFile } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { globSync } from "tinyglobby";
import { afterAll, describe, expect, test } from "vitest";
import { readReports } from "../../../src/cli/junit/read-reports.ts";
import { recognise } from "../../../src/core/errors/recognise.ts";
import { identifyTest, type TestIdentity, testsAgree } from "../../../src/core/errors/test-failure.ts";
import { findError, toErrorKey } from "../../../src/core/memory/error-key.ts";

const FIXTURES = join(import.meta.dirname, "../../fixtures/junit");
const scratch = mkdtempSync(join(tmpdir(), "dejabug-junit-"));
afterAll(() => rmSync(scratch, { recursive: true }));

function makeProject(files: Record<string, string | Buffer>, fixture?: string) {
  const root = mkdtempSync(join(scratch, "shop-"));
  if (fixture) cpSync(join(FIXTURES, fixture), root, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}
const read = (root: string, failing: TestIdentity[] = []) =>
  readReports({ globs: ["**/*.xml"], root, startedAt: 0, failing });
const readFixture = (path: string) => readFileSync(join(FIXTURES, path), "utf8");
const toError = ({ text }: { text: string }) => recognise(text).errors[0];
const suite = (cases: string) => `<testsuite name="shop">${cases}</testsuite>`;
const passing = (classname: string, name: string) => `<testcase classname="${classname}" name="${name}"/>`;
const failing = (classname: string, name: string, body = "Error: no stock") =>
  `<testcase classname="${classname}" name="${name}"><failure>${body}</failure></testcase>`;

describe.each([
  ["vitest", { passed: 3, failed: 13, flaky: 0, skipped: 2 }],
  ["jest", { passed: 3, failed: 13, flaky: 0, skipped: 1 }],
  ["pytest-9", { passed: 3, failed: 15, flaky: 0, skipped: 2 }],
  ["pytest-7-native", { passed: 3, failed: 15, flaky: 0, skipped: 2 }],
  ["surefire-3.5", { passed: 3, failed: 8, flaky: 1, skipped: 1 }],
  ["surefire-3.2", { passed: 3, failed: 9, flaky: 0, skipped: 1 }],
  ["surefire-2.22", { passed: 3, failed: 9, flaky: 0, skipped: 1 }],
  ["go-junit-report", { passed: 4, failed: 7, flaky: 1, skipped: 2 }],
  ["gotestsum", { passed: 2, failed: 7, flaky: 0, skipped: 1 }],
])("a real run of %s", (runner, counts) => {
  const onConsole = recognise(readFixture(`${runner}/console.txt`)).errors;
  const tests = onConsole.flatMap((error) => (error.testName && identifyTest(error)) || []);

  test("gives each failure as the console's error, and as no other failure's", async () => {
    const reports = await read(makeProject({}, runner), tests);
    expect(reports).toMatchObject({ counts, problems: [], passed: [] });
    const errors = [...reports.failures, ...reports.flaky].map(toError);
    expect(errors).toHaveLength(counts.failed + counts.flaky);
    for (const error of errors) {
      const same = findError(onConsole, toErrorKey(error));
      expect(same?.headline.replace(/^Error: /, "")).toBe(error.headline.replace(/^Error: /, ""));
      // Surefire 2's console leaves out the class, so there the two are joined by the test and how it failed.
      if (runner !== "surefire-2.22") expect(same?.signature).toBe(error.signature);
      const [ours, theirs] = [identifyTest(error), same && identifyTest(same)];
      expect(ours && theirs ? testsAgree(ours, theirs) : ours === theirs).toBe(true);
      const others = errors.filter((other) => other !== error);
      expect(findError(others, toErrorKey(error))).toBeUndefined();
    }
  });

  test("finds the console's tests passing once their failures are taken out", async () => {
    const root = makeProject({}, runner);
    for (const path of globSync("*.xml", { cwd: root, absolute: true })) {
      const green = readFileSync(path, "utf8")
        .replace(/<(failure|error|flakyFailure)\b.*?<\/\1>/gs, "")
        .replace(/<skipped\/>/g, "")
        // A suite whose set-up works is not listed as a case.
        .replace(/<testcase [^>]*name="stock".*?<\/testcase>/s, "")
        .replace(/<testcase name="(?:shop.StockTest)?" /, '<testcase name="countsIt" ');
      writeFileSync(path, green);
    }
    const { passed } = await read(root, tests);
    expect(tests.length).toBeGreaterThan(5);
    expect(tests.filter((each) => !passed.includes(each))).toEqual([]);
  });
});

test("a pasted report is read as its file is", async () => {
  const { failures, flaky } = await read(makeProject({}, "go-junit-report"));
  const pasted = recognise(readFixture("go-junit-report/report.xml")).errors;
  const signatures = [...failures, ...flaky].map((failure) => toError(failure).signature);
  expect(pasted.map(({ signature }) => signature).sort()).toEqual(signatures.sort());
});

test.each([
  ["CRLF", (xml: string) => Buffer.from(xml.replaceAll("\n", "\r\n"))],
  ["a BOM", (xml: string) => Buffer.from(`\ufeff${xml}`)],
  ["UTF-16", (xml: string) => Buffer.from(`\ufeff${xml}`, "utf16le")],
  ["npm's banner above it", (xml: string) => Buffer.from(`\n> shop@1.0.0 test\n> vitest\n\n${xml}`)],
])("a report saved with %s reads the same", async (_, save) => {
  const saved = makeProject({ "report.xml": save(readFixture("vitest/report.xml")) }, "vitest");
  expect(await read(saved)).toEqual(await read(makeProject({}, "vitest")));
});

test("a test has not passed if it was skipped, is absent, is in another file, or has a row that failed", async () => {
  const cases = [
    '<testcase classname="a.test.js" name="skips"><skipped/></testcase>',
    passing("b.test.js", "adds"),
    passing("tests.test_b", "test_adds"),
    passing("shop.CartTest", "doubles(int)[1]"),
    failing("shop.CartTest", "doubles(int)[2]"),
  ];
  const passes = [
    { names: ["adds"], files: ["b.test.js"] },
    { names: ["test_adds"], files: ["tests/conftest.py"] },
  ];
  const others = [
    { names: ["skips"], files: [] },
    { names: ["absent"], files: [] },
    { names: ["adds"], files: ["a.test.js"] },
    { names: ["test_adds"], files: ["tests/test_a.py"] },
    { names: ["CartTest", "doubles"], files: [] },
  ];
  const { passed } = await read(makeProject({ "a.xml": suite(cases.join("")) }), [...passes, ...others]);
  expect(passed).toEqual(passes);
});

test("reports that were joined into one file are all read", async () => {
  const report = (name: string) => `<?xml version="1.0"?>\n${suite(failing("a.test.js", name))}\n`;
  const { counts, problems } = await read(makeProject({ "all.xml": report("adds") + report("sums") }));
  expect([counts.failed, problems]).toEqual([2, []]);
});

test("a retry's report makes a flake, and another test of the same name does not", async () => {
  const [red, green] = [failing("a.test.js", "adds"), passing("a.test.js", "adds")];
  const count = async (files: Record<string, string>) => (await read(makeProject(files))).counts;
  expect(await count({ "1.xml": suite(red), "2.xml": suite(green) })).toMatchObject({ failed: 0, flaky: 1 });
  expect(await count({ "1.xml": suite(red + green) })).toMatchObject({ failed: 1, flaky: 0 });
  expect(await count({ "a/1.xml": suite(red), "b/1.xml": suite(green) })).toMatchObject({ failed: 1, flaky: 0 });
});

test("says what is wrong with each glob and file, and keeps what came before a cut", async () => {
  const root = makeProject({
    "cut.xml": `<testsuite>${failing("a.test.js", "adds")}<testcase name="sums"><failure>Error: no st`,
    "empty.xml": "",
    "pom.xml": `<project>${failing("a.test.js", "other")}</project>`,
    "old/report.xml": suite(failing("a.test.js", "old")),
  });
  utimesSync(join(root, "old/report.xml"), 1000, 1000);
  const globs = ["*.xml", "cut.xml", "old/*.xml", "none/*.xml"];
  const { files, failures, problems } = await readReports({ globs, root, startedAt: 2_000_000 });
  expect([files, failures.map(({ name }) => name)]).toEqual([1, ["adds"]]);
  expect(problems).toEqual([
    "Every file that matches old/*.xml is older than this run, so none was read.",
    "No file matches none/*.xml. Check that the runner writes its report there.",
    "cut.xml is cut off. The tests before the cut were read.",
    "empty.xml is not a JUnit report: it does not start with <testsuites> or <testsuite>.",
    "pom.xml is not a JUnit report: it does not start with <testsuites> or <testsuite>.",
  ]);
});

test("expands no entity, quotes no code from outside the project, and redacts", async () => {
  const outside = join(makeProject({ "private.js": "outsideText();" }), "private.js");
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const body = `Error: &inner; &outer; ${token}\n ❯ ${outside}:1:1`;
  const entities = `<!DOCTYPE testsuite [<!ENTITY inner "expanded"><!ENTITY outer SYSTEM "file://${outside}">]>`;
  const { failures } = await read(makeProject({ "a.xml": entities + suite(failing("a.test.js", "adds", body)) }));
  expect(failures[0]?.text).toContain("&inner; &outer;");
  expect(failures[0]?.text).not.toMatch(/expanded|outsideText|a1B2c3/);
});

test("100,000 cases, 100 MB of output and a 20 MB message are read in a heap of 64 MB", async () => {
  const root = makeProject({ "big.xml": '<testsuite name="shop">' });
  const append = (text: string, times = 1) => {
    for (let done = 0; done < times; done++) appendFileSync(join(root, "big.xml"), text);
  };
  const megabyte = `${"x".repeat(99)}\n`.repeat(10_000);
  append(Array.from({ length: 100_000 }, (_, n) => (n % 10 ? passing : failing)("a.test.js", `case ${n}`)).join("\n"));
  append('<testcase classname="a.test.js" name="talks"><system-out><![CDATA[');
  append(megabyte, 100);
  append(']]></system-out></testcase><testcase name="long"><failure message="');
  append(megabyte, 20);
  append('">Error: too long</failure></testcase></testsuite>');
  const script = `
    const { readReports } = await import("./src/cli/junit/read-reports.ts");
    const failing = [{ names: ["talks"], files: [] }];
    const reports = await readReports({ globs: ["*.xml"], root: process.argv[1], startedAt: 0, failing });
    console.log(JSON.stringify({ ...reports, failures: reports.failures.length }));`;
  const flags = ["--max-old-space-size=64", "--import=tsx", "--input-type=module"];
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, "-e", script, root]);
  expect(JSON.parse(stdout)).toMatchObject({
    counts: { passed: 90_001, failed: 10_001 },
    failures: 100,
    passed: [{ names: ["talks"] }],
    problems: [],
  });
}, 120_000);

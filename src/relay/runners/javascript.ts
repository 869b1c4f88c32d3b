import { isJavaScriptTest } from "./paths.ts";
import type { Runner, Test, TestResult } from "./runner.ts";

const MAX_NAME_LENGTH = 200;
const MAX_DEPTH = 20;

/** What the JavaScript runners share. */
export const JAVASCRIPT: Pick<Runner, "isTest" | "sources" | "splitName" | "listDeclarationTexts"> = {
  isTest: isJavaScriptTest,
  sources: ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"].map((extension) => `*.${extension}`),
  splitName: (testName) => testName.split(" > "),
  listDeclarationTexts: (names) => ['"', "'", "`"].map((quote) => `(${quote}${names.at(-1)}${quote}`),
};

/**
 * An option whose regular expression matches the tests' own names. Punctuation becomes `.` rather than being escaped,
 * since package managers pass their arguments through a shell, and not all of them quote well.
 */
export function filterByName(flag: string, tests: Test[]): string[] | undefined {
  const names = tests.map(({ names }) => names.at(-1) ?? "");
  if (!names.every((name) => /[\p{L}\d]/u.test(name) && !/redacted|" hook\b/i.test(name))) return undefined;
  const patterns = names.map((name) =>
    name.slice(0, MAX_NAME_LENGTH).replace(/[^\p{L}\d_ ]/gu, (char) => ".".repeat(char.length)),
  );
  return [`${flag}=${[...new Set(patterns)].join("|")}`];
}

/** Reads a report that indents tests below their suites. A line that `readLine` does not know may be a suite's name. */
export function readOutline(
  output: string,
  readLine: (text: string) => { name: string; status?: TestResult["status"] | undefined } | undefined,
): TestResult[] {
  const results: TestResult[] = [];
  let suites: { indent: number; name: string }[] = [];
  for (const line of output.split("\n")) {
    const text = line.trim();
    if (!text) continue;
    const indent = line.length - line.trimStart().length;
    const { name, status } = readLine(text) ?? { name: text };
    suites = [...suites.filter((suite) => suite.indent < indent).slice(-MAX_DEPTH), { indent, name }];
    if (status) results.push({ status, names: suites.map((suite) => suite.name) });
  }
  return results;
}

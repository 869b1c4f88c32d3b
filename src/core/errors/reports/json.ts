import * as z from "zod";
import { parseJson } from "../../json.ts";
import { toCleanLines, writeDiff, writeFailure } from "./failure-block.ts";

const JEST_REPORT = /\{"num(?:Failed|Total)TestSuites":/;
const FIRST_FRAME = /\n {4}at |$/;

const JestTest = z.object({
  ancestorTitles: z.array(z.string()),
  title: z.string(),
  status: z.string(),
  failureMessages: z.array(z.string()).nullish(),
});
const JestReport = z.object({
  testResults: z.array(z.object({ message: z.string().optional(), assertionResults: z.array(JestTest) })),
});

const MochaError = z.object({
  stack: z.string().optional(),
  message: z.string().optional(),
  actual: z.unknown().optional(),
  expected: z.unknown().optional(),
});
const MochaReport = z.object({
  failures: z.array(z.object({ title: z.string(), fullTitle: z.string(), err: MochaError })),
});

export function isJestReport(line: string): boolean {
  return JEST_REPORT.test(line);
}

/** `jest --json`, and Vitest's copy of it. */
export function expandJestJson(lines: readonly string[], isRepeated: () => boolean): readonly string[] {
  if (!lines.some(isJestReport)) return lines;
  if (isRepeated()) return lines.filter((line) => !isJestReport(line));
  return lines.flatMap((line) => {
    const report = isJestReport(line) ? parseJson(JestReport, line) : undefined;
    if (!report) return line;
    return report.testResults.flatMap(({ message = "", assertionResults }) => {
      // Jest includes its default report, and Vitest only what stopped a file from running.
      const failed = message.includes("● ") ? [] : assertionResults.filter(({ status }) => status === "failed");
      const failures = failed.flatMap(({ ancestorTitles, title, failureMessages }) =>
        writeFailure([...ancestorTitles.filter(Boolean), title].join(" > "), failureMessages?.[0] ?? ""),
      );
      return [...toCleanLines(message), ...failures];
    });
  });
}

/** `mocha --reporter json`. */
export function expandMochaJson(lines: readonly string[]): readonly string[] {
  const start = lines.indexOf('  "stats": {') - 1;
  if (start < 0) return lines;
  const end = lines.findIndex((line, at) => at > start && line.startsWith("}"));
  const report = parseJson(MochaReport, ["{", ...lines.slice(start + 1, end), "}"].join("\n"));
  if (!report) return lines;
  const failures = report.failures.flatMap(({ title, fullTitle, err }) => {
    const suites = fullTitle.slice(0, fullTitle.length - title.length).trim();
    return writeFailure(suites ? `${suites} > ${title}` : title, writeMochaError(err));
  });
  return [...lines.slice(0, start), ...failures, ...lines.slice(end + 1)];
}

function writeMochaError({ message = "", stack = message, actual, expected }: z.infer<typeof MochaError>): string {
  const isCompared = typeof actual === "string" && typeof expected === "string";
  const diff = isCompared ? writeDiff("+ expected - actual", actual, expected) : "";
  return stack.replace(FIRST_FRAME, (frame) => `\n${diff}${frame}`);
}

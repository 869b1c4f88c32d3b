import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { relative, sep } from "node:path";
import { glob } from "tinyglobby";
import { redactAndClip } from "../../core/errors/log/clip.ts";
import { isJavaScript, writeFaults } from "../../core/errors/reports/junit.ts";
import { JunitParser, type TestCase } from "../../core/errors/reports/junit-parser.ts";
import type { TestIdentity } from "../../core/errors/test-failure.ts";
import { getErrorCode } from "../../core/failure.ts";
import { StreamDecoder } from "../../core/text/decode.ts";
import { printable, shorten } from "../../core/text/printable.ts";
import { CodeFrames } from "./code-frames.ts";
import { type Counts, type FailedCase, MAX_FAILURES, Outcomes } from "./outcomes.ts";
import { Passes } from "./passes.ts";

const MAX_PROBLEMS = 10;
const MAX_NAME_LENGTH = 300;
/** A file's time comes from a coarser clock than `Date.now()`. */
const CLOCK_TICK_MS = 20;

interface ReportRequest {
  globs: readonly string[];
  /** The folder that the globs start from. */
  root: string;
  /** A report from before this time was left by an earlier run. */
  startedAt: number;
  /** The tests whose passes are wanted. */
  failing?: readonly TestIdentity[];
}

export interface ReportedFailure {
  name: string;
  /** Redacted, and recognised as the same error as the runner's console output. */
  text: string;
}

export interface TestReports {
  files: number;
  counts: Counts;
  failures: ReportedFailure[];
  /** Failures of tests that passed later in the run. */
  flaky: ReportedFailure[];
  /** The members of `failing` that passed, and neither failed nor were skipped. */
  passed: TestIdentity[];
  problems: string[];
}

/** Reads the JUnit reports that a run wrote. A bad glob or file is listed in `problems`, and never thrown. */
export async function readReports({ globs, root, startedAt, failing = [] }: ReportRequest): Promise<TestReports> {
  const { paths, problems } = await findReports(globs, root, startedAt);
  const [outcomes, passes] = [new Outcomes(), new Passes(failing)];
  let files = 0;
  for (const path of paths) {
    const { isJunit, problem } = await readReport(path, (testCase) => {
      outcomes.add(testCase, path);
      passes.add(testCase);
    });
    if (isJunit) files++;
    if (problem) problems.push(`${relative(root, path)} ${problem}`);
  }
  const more = problems.splice(MAX_PROBLEMS).length;
  if (more > 0) problems.push(`${more} more reports have problems.`);
  const code = new CodeFrames(root);
  return {
    files,
    counts: outcomes.counts,
    failures: await writeFailures(outcomes.list("failed"), code),
    flaky: await writeFailures(outcomes.list("flaky"), code),
    passed: passes.list(),
    problems: problems.map(printable),
  };
}

/** Oldest first, so that a retry's report follows the failure's. */
async function findReports(
  globs: readonly string[],
  root: string,
  startedAt: number,
): Promise<{ paths: string[]; problems: string[] }> {
  const times = new Map<string, number>();
  const problems: string[] = [];
  for (const typed of globs) {
    const ignore = typed.includes("node_modules") ? [] : ["**/node_modules/**", "**/.git/**"];
    const options = { cwd: root, absolute: true, dot: true, expandDirectories: false, ignore };
    const matches = await glob(typed.replaceAll(sep, "/"), options).catch((): string[] => []);
    let hasNew = false;
    for (const path of matches.sort()) {
      const time = (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;
      // Some file systems keep whole seconds.
      if (time + (time % 1000 === 0 ? 1000 : CLOCK_TICK_MS) < startedAt) continue;
      times.set(path, time);
      hasNew = true;
    }
    if (matches.length === 0) problems.push(`No file matches ${typed}. Check that the runner writes its report there.`);
    else if (!hasNew) problems.push(`Every file that matches ${typed} is older than this run, so none was read.`);
  }
  return { paths: [...times].sort(([, a], [, b]) => a - b).map(([path]) => path), problems };
}

async function readReport(
  path: string,
  take: (testCase: TestCase) => void,
): Promise<{ isJunit: boolean; problem?: string }> {
  const parser: JunitParser = new JunitParser((testCase) => parser.isJunit && take(testCase));
  const decoder = new StreamDecoder();
  try {
    for await (const chunk of createReadStream(path)) {
      parser.write(decoder.write(chunk));
      if (parser.problem || (parser.root && !parser.isJunit)) break;
    }
  } catch (error) {
    const code = getErrorCode(error);
    if (!code) throw error;
    return { isJunit: parser.isJunit, problem: `cannot be read (${code}).` };
  }
  parser.end({ keepsCutFailure: false });
  const { isJunit, isInSuite, problem } = parser;
  if (!isJunit)
    return { isJunit, problem: "is not a JUnit report: it does not start with <testsuites> or <testsuite>." };
  if (problem) return { isJunit, problem: `is damaged (${problem}). The tests before that point were read.` };
  return isInSuite ? { isJunit, problem: "is cut off. The tests before the cut were read." } : { isJunit };
}

async function writeFailures(cases: readonly FailedCase[], code: CodeFrames): Promise<ReportedFailure[]> {
  const failures = new Map<string, ReportedFailure>();
  for (const { testCase, report } of cases) {
    const title = testCase.name.trim() || testCase.classname;
    const name = shorten(redactAndClip(title).redacted, MAX_NAME_LENGTH);
    for (const written of writeFaults(testCase)) {
      const lines = isJavaScript(testCase) ? await code.addTo(written, report) : written;
      const text = redactAndClip(lines.join("\n")).redacted;
      failures.set(text, { name, text });
      if (failures.size === MAX_FAILURES) return [...failures.values()];
    }
  }
  return [...failures.values()];
}

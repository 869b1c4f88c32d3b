import { findBlockEnd, findLine, firstMatch } from "../../lines.ts";
import { type Frame, namesErrorType, toFrame } from "../../thrown.ts";
import { type Chain, type Format, toReading } from "../format.ts";
import { parseChain } from "./v8-stack.ts";

const NOT_A_FAILURE = /^(?:Console|Deprecation Warning:?|Validation Warning:?)$/;
const FILE_HEADING = /^ ?FAIL +(?:\S+ +)?\S+\.[cm]?[jt]sx?(?: \([\d.]+ ?s\))?$/;
const NO_TEST = "Test suite failed to run";
const UNPARSED = "Jest encountered an unexpected token";
const BANNER = /^\s*(?<file>\S.*):(?<line>\d+)$/;
const PACKAGE = /.*node_modules\/(?<name>(?:@[^/]+\/)?[^/]+)/;
const FAILING_LINE = /^\s*> +(?<line>\d+) \| (?<code>.*)/;
/** Jest misreads a root that ends in a bracket, and glues a climb out of it to its end. */
const GLUED_ROOT = /(?<=\))(?:\.\.\/)+/;

export const jest: Format = {
  opening: /^ {0,2}● (?<title>.+)/,
  read({ lines, at, groups: { title = "" } }) {
    // systemd marks its units with the same bullet, but leaves no blank line. Nor does `grep`.
    const isTest =
      title.includes(" › ") || FILE_HEADING.test(lines[at - 1] ?? "") || namesErrorType(lines[at + 1] ?? "");
    if (lines[at + 1] !== "" && !isTest) return undefined;
    const end = findBlockEnd(lines, at);
    if (NOT_A_FAILURE.test(title)) return { findings: [], end };
    if (!isTest && end <= at + 2) return undefined;
    const testName = title === NO_TEST ? undefined : title.replaceAll(" › ", " > ");
    return toReading("test", parseJestReport(lines.slice(at + 1, end)), end, { testName });
  },
};

/** The line above a file's failures, which is not one itself. */
export const jestFileHeading: Format = {
  opening: FILE_HEADING,
  read: ({ at }) => ({ findings: [], end: at + 1 }),
};

/** What stands under a test's title. */
export function parseJestReport(lines: readonly string[]): Chain {
  const report = lines.map((line) => line.replace(GLUED_ROOT, "/"));
  const [error, ...causes] = parseReport(report);
  const { line, code } = firstMatch(report, FAILING_LINE) ?? {};
  if (!code) return [error, ...causes];
  // `head` or `grep` may have cut the stack off, which leaves a line and no file.
  const frames = error.frames.length > 0 ? withOwnNames(error.frames, code) : [toFrame({ line })];
  return [{ ...error, frames }, ...causes];
}

/** Through Babel's source map a frame is named for what it calls, so a function's own name is on the frame below it. */
function withOwnNames(frames: Frame[], failingCode: string): Frame[] {
  const [first, second] = frames.map((frame) => frame.function?.split(".").at(-1));
  const failingToken = /^[\w$]+/.exec(failingCode.slice((frames[0]?.column ?? 1) - 1))?.[0];
  if (!first || (first !== failingToken && first !== second)) return frames;
  return frames.map((frame, depth) => ({ ...frame, function: frames[depth + 1]?.function?.split(".").at(-1) }));
}

/** A file that does not parse gets a page of general advice, with the error itself at the bottom. */
function parseReport(report: readonly string[]): Chain {
  if (report[1]?.trim() !== UNPARSED) return parseChain(report);
  const details = findLine(report, 0, (line) => line.trim() === "Details:");
  const thrown = findLine(report, details, namesErrorType);
  if (thrown === report.length) return parseChain(report);

  const chain = parseChain(report.slice(thrown));
  const place = BANNER.exec(report[details + 2] ?? "")?.groups;
  if (!place) return chain;
  const frame = toFrame(place);
  const name = PACKAGE.exec(frame.file)?.groups?.name;
  chain[0].frames.unshift(frame);
  if (name) chain[0].message += ` (in ${name})`;
  return chain;
}

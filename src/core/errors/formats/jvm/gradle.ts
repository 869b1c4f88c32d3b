import { findBlockEnd, findLine, matchLines } from "../../lines.ts";
import { type Thrown, toFrame } from "../../thrown.ts";
import { type Chain, type Format, toReading } from "../format.ts";
import { toFailedTest } from "./junit.ts";
import { CLASS_NAME, findThrowableEnd, parseTrace, THROWABLE_WORDING } from "./stack-trace.ts";

const WHERE = /^[A-Za-z ]+ '(?<file>.+)' line: (?<line>\d+)$/;
const CAUSE = /\n *> /;
/** These only point at what a compiler, a test or a child process has already printed. */
const WRAPPER =
  /Compilation (?:failed|error)|There were failing tests|finished with non-zero exit value|rule violations were found|^Script compilation error/;
/** Which task or configuration met the problem first depends on the command. */
const CONTEXT =
  /^(?:Execution failed for task|A problem occurred|A failure occurred while|Could not (?:resolve all|determine the dep))/;
const TASK = /^Execution failed for task '(?<task>[^' ]+)'/;
const ADVICE = /^\s*(?:Searched in the following|Required by:|Possible solutions?:|For more )/;

/** The "What went wrong" section, where each `>` is the cause of the line above. */
export const gradleFailure: Format = {
  opening: /^\* What went wrong:$/,
  wording: [
    { name: "task, which depends on the command", pattern: /^Task \S+ failed: /g, becomes: "" },
    ...THROWABLE_WORDING,
  ],
  read({ lines, at }) {
    const end = findLine(lines, at + 1, (line) => line === "" || line.startsWith("* "));
    const section = lines.slice(at + 1, end);
    if (section.some((line) => WRAPPER.test(line))) return { findings: [], end: at + 1 };
    const place = WHERE.exec(lines[at - 2] ?? "")?.groups;
    const frames = place ? [toFrame(place)] : [];
    const [error, ...causes] = readMessages(section).map((message): Thrown => ({ type: undefined, message, frames }));
    const task = TASK.exec(section[0] ?? "")?.groups?.task;
    if (error && task && !TASK.test(error.message)) error.message = `Task ${task} failed: ${error.message}`;
    return error && toReading("error", [error, ...causes], end);
  },
};

/** The first line of each link that says something, and all of the root cause's. */
function readMessages(section: readonly string[]): string[] {
  const advice = findLine(section, 1, ADVICE);
  const links = section.slice(0, advice).join("\n").split(CAUSE);
  const root = links.splice(-1);
  return [...links.filter((link) => !CONTEXT.test(link)).map((link) => link.replace(/\n.*/s, "")), ...root];
}

/** With `--stacktrace`, the same failure again. */
export const gradleStackTrace: Format = {
  opening: /^\* Exception is:$/,
  read: ({ lines, at }) => ({ findings: [], end: findThrowableEnd(lines, at, /^\* /) }),
};

const SHORT_FORM = new RegExp(String.raw`^\s*(?:Caused by: )?(?<type>${CLASS_NAME}) at (?<file>\S+):(?<line>-?\d+)$`);

export const gradleTest: Format = {
  keyword: /FAILED/,
  opening: /^(?=.* FAILED$)(?<path>[^\s>].{0,300}) > (?<method>.{1,300}) FAILED$/,
  read({ lines, at, groups: { path = "", method = "" } }) {
    const end = findBlockEnd(lines, at);
    const block = lines.slice(at + 1, end).filter(Boolean);
    if (block.length === 0) return undefined;
    // A parameterised test adds a level for each set of arguments.
    const [name = "", owner] = [...path.split(" > "), method].filter((part) => !/^\[\d+\]/.test(part)).reverse();
    return { findings: [toFailedTest(owner, name, parseShortForm(block) ?? parseTrace(block))], end };
  },
};

/** By default Gradle prints only each throwable's class and the line of the test. */
function parseShortForm(block: readonly string[]): Chain | undefined {
  const [error, ...causes] = matchLines(block, SHORT_FORM).map(
    (groups): Thrown => ({ type: groups.type, message: "", frames: [toFrame(groups)] }),
  );
  return error && [error, ...causes];
}

import { dedent, findIndentEnd, findLine, firstMatch, measureIndent, skipLines, splitAt } from "../../lines.ts";
import { detectLanguage, isTestFile } from "../../paths/file-kinds.ts";
import { type Frame, isCode, isOwn, namesErrorType, type Thrown, toFrame, toThrown } from "../../thrown.ts";
import { type Chain, type Cursor, type Format, toReading } from "../format.ts";
import { findCompileError } from "./compile-error.ts";
import { EXCERPT, findStatement, isFrame, parseFrame } from "./frames.ts";

const MAX_MESSAGE_LINES = 60;

const RUN_BY_V8 = ["javascript", "typescript", "html", undefined];
const STACK_GOES_ON = /^\s*(?:\.\.\. \d+ (?:lines matching|more)|Emitted 'error' event|Caused [bB]y: )/;
/** An error can be named anything, but these labels belong to a longer message. */
const ANY_NAME = /^(?!Expected|Received|Actual|Details?|Hint|Reason|Cause|Require)[A-Z][a-z]\w*: /;
/** Notes on a failure that was already printed: React's on where it came from, and `child_process`'s. */
const ECHO = /The above error occurred in |^Command failed: .*$/;
/** A browser's console shows such a file by its name alone. */
const SERVED = /[ (]https?:\/\//;
const LOG_LINE = /^\W{0,2}(?:TRACE|DEBUG|INFO|WARN)\b/i;

/** `error.stack` as Node, Deno, Bun and Chrome write it, wherever it was logged. */
export const v8Stack: Format = {
  // The column sets these apart from the JVM's frames.
  opening:
    /^\s*(?:at .*(?::\d+:\d+\)?|\(<anonymous>\))(?: \{)?|(?<= {2})at [a-z][a-z\d]{0,9}|in \w+ \((?:at|created by) .*\))$/,
  read(cursor) {
    const { lines, at } = cursor;
    const start = isFirstFrame(cursor) ? findMessageStart(cursor) : undefined;
    if (start === undefined) return undefined;
    const end = findStackEnd(lines, at);
    const chain = parseChain(lines.slice(start, end));
    const isFolderHidden = lines.slice(at, end).some((line) => SERVED.test(line));
    const isWarning = chain[0].type?.endsWith("Warning") || ECHO.test(chain[0].message);
    return toReading(isWarning ? "warning" : "error", chain, end, { isFolderHidden });
  },
};

function isFirstFrame({ lines, at }: Cursor): boolean {
  const language = detectLanguage(parseFrame(lines[at] ?? "")?.file ?? "");
  return RUN_BY_V8.includes(language) && !isFrame(lines[at - 1]);
}

/** The nearest line above that names a type, or else the line just above. */
function findMessageStart({ lines, at, floor }: Cursor): number | undefined {
  if (at > floor && ANY_NAME.test(lines[at - 1] ?? "")) return at - 1;
  for (let start = at - 1; start >= Math.max(floor, at - MAX_MESSAGE_LINES); start--) {
    const line = lines[start] ?? "";
    if (namesErrorType(line)) return start;
    if (LOG_LINE.test(line)) break;
  }
  return at > floor && lines[at - 1] ? at - 1 : undefined;
}

/** The end of an error whose message starts at line `at`. It has no stack if a `boundary` line comes before one. */
export function findErrorEnd(lines: readonly string[], at: number, boundary: RegExp): number {
  const stack = findLine(lines, at, [boundary, isFrame], at + MAX_MESSAGE_LINES);
  return isFrame(lines[stack]) ? findStackEnd(lines, stack) : findIndentEnd(lines, at);
}

/** Past the frames from line `at` on, and past the error's properties if they follow in braces. */
function findStackEnd(lines: readonly string[], at: number): number {
  const end = skipLines(lines, at + 1, [isFrame, STACK_GOES_ON]);
  return lines[end - 1]?.endsWith(" {") ? findIndentEnd(lines, end) : end;
}

const CAUSE = /^\s*(?:(?:\[cause\]|cause): (?=\[?[A-Z])|Caused [bB]y: |Cause:$|\[errors\]: \[$)/;
/** What comes after a stack and may hold other stacks. */
const END_OF_STACK = /^\s*(?:at .*(?: \{|,)$|Emitted 'error' event|Serialized Error:)/;
const CODE_PROPERTY = /^\s+code: '(?<code>\w+)',?$/;
const STATUS_PROPERTY = /^ +(?:status|statusCode): (?<status>[1-5]\d\d),?$/;
/** `Invalid URL` says no more than that, and gives the URL here. */
const INPUT_PROPERTY = /^ +input: (?<input>'.*'),?$/;
const NODE_CODE = /^ERR_|^MODULE_NOT_FOUND$/;
/** Where Lightning CSS says that a stylesheet went wrong. */
const PLACE_PROPERTIES = /^ +fileName: '(?<file>.+)',\n +loc: \{ line: (?<line>\d+), column: (?<column>\d+)/m;
/** How Node prints an error that has no stack. */
const BRACKETED = /^\s*\[(?<error>[A-Z].*)\](?: \{)?$/;
const INVOCATION = /^Invalid `[^`]*?(?<call>[\w$]+\.[\w$]+\(\))` invocation(?: in|:)$/m;

const NODES_DIFF = /^Expected values to be |\+ actual - expected|^The (?:expression|input) /;
const MOCHAS_DIFF = /\n *\+ expected - actual(?:\n.*|$)/s;
const INLINE_DIFF = /\n *actual expected(?:\n.*|$)/s;
/** `node --test` wraps what a test threw, and only its JUnit reporter shows that. */
const WRAPPER = /^\s*\[?Error \[ERR_TEST_FAILURE\]: /;
const WRAPPED = /^\s*cause: (?!')/;

/** An error and its causes, from lines that start with its message, as Node and its test runners print them. */
export function parseChain(lines: readonly string[]): Chain {
  const innermost = parseFrame(lines.find(isFrame) ?? "");
  const compileError = innermost && isOwn(innermost) ? undefined : findCompileError(lines);
  if (compileError) return [compileError];

  const [first, ...rest] = splitAt(lines, CAUSE);
  const error = parseLink(first);
  // Jest gives some errors as their own cause.
  const isEcho = (cause: Thrown): boolean => cause.type === error.type && cause.message === error.message;
  const causes = rest.map(parseLink);
  return causes.length === 1 && causes.every(isEcho)
    ? [{ ...error, frames: [...causes, error].flatMap(({ frames }) => frames) }]
    : [error, ...causes];
}

function parseLink(lines: readonly string[]): Thrown {
  const messageLines: string[] = [];
  const frames: Frame[] = [];
  let isPastMessage = false;
  for (const line of lines) {
    const frame = parseFrame(line);
    if (frame) frames.push(frame);
    isPastMessage ||= frame !== undefined || EXCERPT.test(line);
    if (!isPastMessage && (line || messageLines.length > 0)) messageLines.push(line);
    if (END_OF_STACK.test(line) || (messageLines.length === 1 && BRACKETED.test(line))) break;
  }

  // Node shows the failing line only on a crash, so outside tests it cannot be relied on.
  const failing = frames.find(isOwn);
  if (failing?.line && isTestFile(failing.file)) {
    const { line } = failing;
    failing.statement = findStatement(lines, line);
    failing.previous = [1, 2].map((distance) => findStatement(lines, line - distance)).find(isCode);
  }
  const place = PLACE_PROPERTIES.exec(lines.join("\n"))?.groups;
  if (place) frames.unshift(toFrame(place));

  const [first = "", ...rest] = messageLines;
  const { type, message } = toThrown(BRACKETED.exec(first)?.groups?.error ?? first);
  const code = firstMatch(lines, CODE_PROPERTY)?.code;
  const properties = findOwnProperties(lines);
  const status = firstMatch(properties, STATUS_PROPERTY)?.status;
  const input = code === "ERR_INVALID_URL" ? firstMatch(properties, INPUT_PROPERTY)?.input : undefined;
  const whole = withCode(withoutInvocation([message, ...dedent(rest)].join("\n").trim()), code);
  return { type, message: withCode(withCode(whole, status, "status"), input, "input"), frames };
}

/** The properties of the error itself, which follow its stack, without those of a request or socket that it holds. */
function findOwnProperties(lines: readonly string[]): string[] {
  const start = lines.findIndex((line) => line.endsWith(" {") && isFrame(line)) + 1;
  const indent = measureIndent(lines[start] ?? "");
  return start === 0 ? [] : lines.slice(start).filter((line) => measureIndent(line) === indent);
}

/** Libraries give one message to many failures and tell them apart by `code`. Node's own codes add nothing. */
function withCode(message: string, code: string | undefined, label = "code"): string {
  if (!message || !code || NODE_CODE.test(code) || message.includes(code)) return message;
  return `${message}\n${label}: ${code}`;
}

/** Between the call and the reason, Prisma prints the code or the query's data, depending on its settings. */
function withoutInvocation(message: string): string {
  const call = INVOCATION.exec(message)?.groups?.call;
  return call ? `${call}: ${message.slice(message.lastIndexOf("\n") + 1).trim()}` : message;
}

/** What a test threw, without the parts that reporters print twice. */
export function parseTestError(lines: readonly string[]): Chain {
  const chain = parseChain(withoutRepeatedMessage(unwrap(lines)));
  const [error] = chain;
  // Mocha adds a diff, in a style that is a setting, even where `node:assert` has already given the values.
  if (NODES_DIFF.test(error.message)) error.message = error.message.replace(MOCHAS_DIFF, "").trim();
  // Without its colours, a diff within lines cannot be read.
  error.message = error.message.replace(INLINE_DIFF, "").trim();
  return chain;
}

function unwrap(lines: readonly string[]): readonly string[] {
  if (!WRAPPER.test(lines[0] ?? "")) return lines;
  const start = findLine(lines, 0, WRAPPED);
  const [cause, ...rest] = dedent(lines.slice(start, -1));
  // A timeout's cause is only a string, which the wrapper repeats.
  return cause ? [cause.replace(WRAPPED, ""), ...rest] : [lines[0]?.replace(WRAPPER, "").replace(/\] \{.*/, "") ?? ""];
}

/** Mocha's TAP and XML give the message, and then the stack, which starts with it again. */
function withoutRepeatedMessage(lines: readonly string[]): readonly string[] {
  const [message = "", ...rest] = lines;
  const stack = findLine(rest, 0, isFrame);
  const repeats = (line: string): boolean => line.endsWith(`: ${message.trim()}`) && namesErrorType(line);
  const again = findLine(rest, 0, repeats, stack);
  return again === stack ? lines : [rest[again] ?? "", ...rest.slice(0, again), ...rest.slice(stack)];
}

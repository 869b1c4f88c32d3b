import { dedent, firstMatch, measureIndent, splitAt } from "../../lines.ts";
import { isTestFile } from "../../paths/file-kinds.ts";
import { type Frame, isCode, isOwn, type Thrown, toFrame, toThrown } from "../../thrown.ts";
import type { Chain } from "../format.ts";
import { findCompileError } from "./compile-error.ts";
import { EXCERPT, findStatement, isFrame, parseFrame } from "./frames.ts";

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
  return !message || !code || NODE_CODE.test(code) || message.includes(code)
    ? message
    : `${message}\n${label}: ${code}`;
}

/** Between the call and the reason, Prisma prints the code or the query's data, depending on its settings. */
function withoutInvocation(message: string): string {
  const call = INVOCATION.exec(message)?.groups?.call;
  return call ? `${call}: ${message.slice(message.lastIndexOf("\n") + 1).trim()}` : message;
}

import { isOwn } from "../../frame.ts";
import { dedent } from "../../log/lines.ts";
import { isTestFile } from "../../paths/file-kinds.ts";
import type { Frame, Thrown } from "../../recognition.ts";
import { toThrown } from "../../thrown.ts";
import type { Chain } from "../format.ts";
import { parseFrame } from "./frames.ts";

const CAUSE = /^\s*(?:(?:\[cause\]|cause): (?=\[?[A-Z])|Caused [bB]y: |Cause:$|\[errors\]: \[$)/;
const EXCERPT = /^\s*(?:> +)?(?:(?<line>\d+) ?)?\|(?<statement>.*)/;
/** What comes after a stack and may hold other stacks. */
const END_OF_STACK = /^\s*(?:at .* \{$|at .*,$|Emitted 'error' event|Serialized Error:)/;
const CODE_PROPERTY = /^\s+code: '(?<code>\w+)',?$/;
const NODE_CODE = /^ERR_|^MODULE_NOT_FOUND$/;
/** How Node prints an error that has no stack. */
const BRACKETED = /^\s*\[(?<error>[A-Z].*)\](?: \{)?$/;

/** An error and its causes, from lines that start with its message, as Node and its test runners print them. */
export function parseChain(lines: readonly string[]): Chain {
  const links: string[][] = [[]];
  for (const line of lines) {
    if (CAUSE.test(line)) links.push([]);
    links.at(-1)?.push(line.replace(CAUSE, ""));
  }
  const [error = [], ...causes] = links;
  return [parseLink(error), ...causes.map(parseLink)];
}

function parseLink(lines: readonly string[]): Thrown {
  const said: string[] = [];
  const frames: Frame[] = [];
  const excerpt = new Map<number, string | undefined>();
  for (const line of lines) {
    const frame = parseFrame(line);
    const code = EXCERPT.exec(line)?.groups;
    if (frame) frames.push(frame);
    else if (code) excerpt.set(Number(code.line), code.statement);
    else if (frames.length === 0 && excerpt.size === 0 && (line || said.length > 0)) said.push(line);
    if (END_OF_STACK.test(line) || (said.length === 1 && BRACKETED.test(line))) break;
  }

  // Node shows the failing line only on a crash, so outside tests it cannot be relied on.
  const failing = frames.find(isOwn);
  if (failing?.line && isTestFile(failing.file)) failing.statement = excerpt.get(failing.line)?.trim();

  const [first = "", ...rest] = said;
  const { type, message } = toThrown(BRACKETED.exec(first)?.groups?.error ?? first);
  const code = lines.map((line) => CODE_PROPERTY.exec(line)?.groups?.code).find(Boolean);
  return { type, message: withCode([message, ...dedent(rest)].join("\n").trim(), code), frames };
}

/** Libraries give one message to many failures and tell them apart by `code`. Node's own codes add nothing. */
export function withCode(message: string, code: string | undefined): string {
  return !message || !code || NODE_CODE.test(code) || message.includes(code) ? message : `${message}\ncode: ${code}`;
}

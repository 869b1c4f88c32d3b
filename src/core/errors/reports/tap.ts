import { writeDiff, writeFailure } from "./failure-block.ts";

const NOT_OK = /^(?<margin> *)not ok \d+ (?<dash>- )?(?<rest>.*)/;
const ANY_RESULT = /^ *(?:not )?ok \d/;
const DIRECTIVE = / # (?:time=|TODO|SKIP).*/i;
const NOT_A_FAILURE = / # (?:TODO|SKIP)/i;
/** tape names each test in a comment above its assertions. */
const TEST_COMMENT = /^# (?!Subtest: )(?<name>.+)/;
const LONE_FIELD = /^ +(?:name|code): '\w+'$/;
const CLOSING = /^ +\.\.\.$/;
/** What comes after a block: the next test, or the plan. */
const AFTER_BLOCK = /^ *(?:# |(?:not )?ok \d|1\.\.\d|\}$)/;
const MAX_NESTING = 20;
const MAX_CUT_LINES = 200;

/** TAP with its reasons in YAML, as `node --test`, Vitest, tape and node-tap write it. */
export function expandTap(lines: readonly string[]): readonly string[] {
  const cut = expandCutBlock(lines);
  if (cut.end === 0 && !lines.some((line) => line.includes("not ok "))) return lines;
  const expanded = cut.failure;
  let suites: { margin: number; name: string }[] = [];
  let comment = "";
  for (let at = cut.end; at < lines.length; at++) {
    const line = lines[at] ?? "";
    comment = TEST_COMMENT.exec(line)?.groups?.name?.trimEnd() ?? comment;
    const { margin, dash, rest = "" } = NOT_OK.exec(line)?.groups ?? {};
    if (margin === undefined) {
      expanded.push(line);
      continue;
    }
    suites = suites.filter((suite) => suite.margin < margin.length).slice(-MAX_NESTING);
    const description = rest.replace(DIRECTIVE, "").replaceAll("\\#", "#").trimEnd();
    if (rest.includes(" # time=") && rest.trimEnd().endsWith("{")) {
      suites.push({ margin: margin.length, name: description });
    } else if (lines[at + 1]?.trim() !== "---") {
      // `grep` leaves a field or two of the block, which name the kind of error and no more.
      if (LONE_FIELD.test(lines[at + 1] ?? "")) expanded.push(...writeFailure(description, ""));
      else expanded.push(line);
      while (LONE_FIELD.test(lines[at + 1] ?? "")) at++;
    } else {
      const end = findEnd(lines, at + 1);
      const fields = parseFields(lines.slice(at + 2, end), lines[at + 1]?.indexOf("-") ?? 0);
      const isClosed = lines[end]?.trim() === "...";
      // The test's declaration is used as its location only if the block is complete, since a cut may have removed the
      // stack.
      if (!isClosed) fields.delete("location");
      const isAssertion = !dash && fields.has("operator");
      const title = isAssertion ? comment : [...suites.map(({ name }) => name), description].join(" > ");
      const error = NOT_A_FAILURE.test(rest) ? "" : writeError(fields, description);
      if (error) expanded.push(...writeFailure(title, error));
      at = isClosed ? end : end - 1;
    }
  }
  return expanded;
}

/** A diff inside the block has rows of dots too, further in. */
function findEnd(lines: readonly string[], start: number): number {
  const closing = lines[start]?.trimEnd().replace("---", "...");
  let at = start + 1;
  while (at < lines.length && lines[at]?.trimEnd() !== closing && !ANY_RESULT.test(lines[at] ?? "")) at++;
  return at;
}

/** The block that a text opens in, when `tail` has cut off its test's name, and the first line after that block. */
function expandCutBlock(lines: readonly string[]): { failure: string[]; end: number } {
  const opening = lines.slice(0, MAX_CUT_LINES);
  const next = opening.findIndex((line) => AFTER_BLOCK.test(line));
  const block = opening.slice(0, Math.max(next, 0));
  const end = block.findLastIndex(Boolean);
  const error = CLOSING.test(block[end] ?? "") ? writeCutError(block.slice(0, end)) : "";
  return error ? { failure: writeFailure("", error), end: end + 1 } : { failure: [], end: 0 };
}

type Fields = Map<string, string>;

const FIELD = /^(?<key>\w+):(?: +|$)(?<value>.*)/;
const BLOCK = /^[|>][+-]?$/;
const QUOTED = /^(["'`])(?<text>.*)\1$/s;
const OPENS_QUOTE = /^ +(?:message|actual|expected): "(.*)/;
const CLOSES_QUOTE = /(?<!\\)"$/;
/** Vitest's TAP names these, and its diffs do not. */
const PROTOTYPE = /\b(?:Object|Array) (?=[[{])/g;
/** All that `node --test` says of a suite or a file in which a test failed. */
export const PARENT_FAILED = /^(?:test failed|\d+ subtests? failed)?$/;
const TAPE_STACK = /^Error: (?<description>.+)/;
const CALL = /^ +(?:at:? "?)?(?!location: )(?<call>\S.*:\d+:\d+\)?)"?$/;
const MAX_LINES = 1000;

/** A block's top fields. A YAML parser would not do, since Vitest's strings break their lines with no indent. */
function parseFields(block: readonly string[], margin: number): Fields {
  const lines = block.length > MAX_LINES ? [...block.slice(0, MAX_LINES / 2), ...block.slice(-MAX_LINES / 2)] : block;
  const indent = Math.max(margin, lines[0]?.search(/\S/) ?? 0);
  const values = new Map<string, string[]>();
  let current: string[] = [];
  let isInQuotes = false;
  for (const line of lines.map((each) => each.trimEnd())) {
    const isTop: boolean = !isInQuotes && line.search(/\S/) === indent;
    const { key, value = "" } = (isTop && FIELD.exec(line.slice(indent))?.groups) || {};
    if (key) current = [];
    // Node lists an error that a check caught among the fields of the check's own, whose stack comes last.
    if (key && (key === "stack" || !values.has(key))) values.set(key, current);
    current.push(key ? value.replace(BLOCK, "") : line);
    const quoted: string | undefined = isInQuotes ? line : OPENS_QUOTE.exec(line)?.[1];
    isInQuotes = quoted !== undefined && !CLOSES_QUOTE.test(quoted);
  }
  return new Map([...values].map(([key, value]) => [key, joinValue(value)]));
}

function joinValue([first = "", ...rest]: readonly string[]): string {
  if (first !== "") return [first, ...rest].join("\n").trimEnd();
  const margin = rest.find(Boolean)?.search(/\S/) ?? 0;
  return rest
    .map((line) => line.slice(Math.min(margin, line.search(/\S|$/))))
    .join("\n")
    .trim();
}

function unquote(value = ""): string {
  const text = QUOTED.exec(value)?.groups?.text;
  return value.startsWith('"') ? (text?.replace(/\\(["\\])/g, "$1") ?? value) : (text ?? value);
}

/** The error that a block describes, as Node would print it. Empty for a suite, which only repeats that a test failed. */
function writeError(fields: Fields, description: string): string {
  const error = fields.get("error");
  if (error === undefined)
    return fields.has("operator") ? writeTapeError(fields, description) : writeNodeTapError(fields, description);
  return /^name: ".*\nmessage: /.test(error) ? writeVitestError(fields, error) : writeNodeError(fields, unquote(error));
}

/** Like `writeError`, for a block whose start was cut off. If the message is incomplete, only the stack is written. */
function writeCutError(block: readonly string[]): string {
  const fieldLines = block.filter((line) => FIELD.test(line.trimStart()));
  const margin = Math.min(...fieldLines.map((line) => line.search(/\S/)));
  const start = block.findIndex((line) => line.search(/\S/) === margin && fieldLines.includes(line));
  const fields = parseFields(start < 0 ? [] : block.slice(start), 0);
  if (fields.has("error")) return writeError(fields, "");
  const description = TAPE_STACK.exec(fields.get("stack") ?? "")?.groups?.description;
  if (description && fields.has("expected")) return writeTapeError(fields, description);
  const calls = block.flatMap((line) => CALL.exec(line)?.groups?.call ?? []);
  return writeFrames(calls.join("\n")).join("\n");
}

function writeNodeError(fields: Fields, message: string): string {
  if (PARENT_FAILED.test(message)) return "";
  // A timeout has no stack, which leaves the place where the test was declared.
  const calls = fields.get("stack") ?? unquote(fields.get("location"));
  const [name, code] = [unquote(fields.get("name")) || "Error", fields.get("code")];
  const properties = code ? [`  code: ${code}`] : [];
  return [`${name}: ${message}`, ...writeFrames(calls), ...(calls ? properties : [])].join("\n");
}

function writeVitestError(fields: Fields, error: string): string {
  const [, name, message] = /^name: (.*)\nmessage: (.*)/s.exec(error) ?? [];
  const [expected = "", actual = ""] = ["expected", "actual"].map((key) =>
    unquote(fields.get(key)).replace(PROTOTYPE, ""),
  );
  const isText = !`${expected}${actual}`.includes("\n") && /^"expected '/.test(message ?? "");
  const diff =
    isText && expected !== actual
      ? `Expected: "${expected}"\nReceived: "${actual}"`
      : writeDiff("- Expected\n+ Received", expected, actual);
  return [`${unquote(name)}: ${unquote(message)}`, "", diff, ...writeFrames(unquote(fields.get("at")))].join("\n");
}

function writeTapeError(fields: Fields, description: string): string {
  const stack = fields.get("stack") ?? "";
  if (fields.get("operator") === "error" && stack) return stack;
  const values = ["expected", "actual"].flatMap((key) => (fields.has(key) ? `${key}: ${fields.get(key)}` : []));
  const frames = stack.split("\n").filter((line) => /^\s+at /.test(line));
  return [description, ...values, ...(frames.length > 0 ? frames : writeFrames(fields.get("at") ?? ""))].join("\n");
}

/** node-tap also fails each test around a failed assertion, with a place and no stack. */
function writeNodeTapError(fields: Fields, description: string): string {
  const stack = fields.get("stack");
  const diff = fields.get("diff")?.replace(/^(?:---|\+\+\+|@@) .*\n/gm, "") ?? "";
  return stack ? [description, diff, ...writeFrames(stack)].join("\n") : "";
}

function writeFrames(calls: string): string[] {
  return calls.split("\n").flatMap((call) => (call ? `    at ${call}` : []));
}

import { findLine, joinTrimmed, skipLines } from "../../lines.ts";
import { type Frame, type FrameText, toFrame } from "../../thrown.ts";
import { type Cursor, type Finding, type Format, toFinding, type Wording } from "../format.ts";

const MAX_MESSAGE_LINES = 8;
/** A line at least this long may have been wrapped by the console. */
const WRAPPED_LENGTH = 70;
/** Each view cuts long code short in its own way, but keeps this much of the part that it underlines. */
const STATEMENT_LENGTH = 30;

const INSTALLED_MODULE = /[\\/](?:Windows)?PowerShell[\\/](?:[\w.]+[\\/])?Modules[\\/]/i;
/** CI systems write each step to a script with a random name. */
const STEP_SCRIPT = /[\da-f]{12}\.ps1$/;
/** When no command failed, the concise view shows a category such as `InvalidOperation` in its place. */
const COMMAND = /^[a-z]|[-.]/;
const FAILED_COMMAND = /^(?<command>[\w.\\/:-]+)(?: :|(?<=^[a-z]\S*|-\w+|\.\w+):)(?: |$)/;

export const POWERSHELL_WORDING: Wording = [
  { name: "unknown command", pattern: /(is not recognized) as (?:a|the) name of a cmdlet.*/g, becomes: "$1" },
  { name: "the conversion's own error", pattern: /(to type "[^"]+"\.) Error: .*/g, becomes: "$1" },
];

export function toScriptFrame(text: FrameText): Frame {
  const { file = "" } = text;
  return toFrame(text, INSTALLED_MODULE.test(file) || STEP_SCRIPT.test(file));
}

function toErrorRecord(command: string | undefined, messageLines: readonly string[], place: FrameText): Finding {
  const message = joinTrimmed(messageLines, " ").trim();
  const type = command && COMMAND.test(command) ? command.split(/[\\/]/).at(-1) : undefined;
  return toFinding("error", { type, message, frames: place.file ? [toScriptFrame(place)] : [] });
}

function readUnderlined(code = "", marks = ""): string {
  const start = marks.indexOf("~");
  return start < 0 ? "" : code.slice(start, marks.lastIndexOf("~") + 1).slice(0, STATEMENT_LENGTH);
}

const CONCISE_HEADING = /^(?<command>\S+):(?: (?<file>.+):(?<line>\d+))?$/;
const GUTTER = /^\s*\d* \|/;

/** PowerShell 7's default: a heading, then the code and the message behind a gutter. */
export const conciseView: Format = {
  opening: /^\s*Line \|$/,
  read({ lines, at }) {
    const { command, ...place } = CONCISE_HEADING.exec(lines[at - 1]?.trim() ?? "")?.groups ?? {};
    const end = skipLines(lines, at + 1, GUTTER);
    const [code, ...rest] = lines.slice(at + 1, end).map((line) => line.replace(GUTTER, ""));
    const messageLines = rest.filter((line) => !/^\s*~+$/.test(line));
    const statement = readUnderlined(code, rest[0]);
    return { findings: [toErrorRecord(command, messageLines, { ...place, statement })], end };
  },
};

/** An error at the prompt has no location, so it is recognised only by a cmdlet's name. */
export const promptError: Format = {
  opening:
    /^(?<command>(?:Get|Set|New|Remove|Add|Copy|Move|Import|Export|Install|Invoke|Start|Stop|Test|Write|Convert(?:From|To))-(?!Cookie)[A-Z]\w+): (?!.*:\d+$)(?<text>\S.*)/,
  read({ lines, at, groups: { command, text = "" } }) {
    const position = findLine(lines, at, POSITION, at + MAX_MESSAGE_LINES);
    if (POSITION.test(lines[position] ?? "")) return undefined;
    return { findings: [toErrorRecord(command, [text], {})], end: at + 1 };
  },
};

const POSITION = /^At (?:line|(?<file>.+)):(?<line>\d+) char:(?<column>\d+)$/;
const PROPERTY = /^\s*\+ (?:CategoryInfo|FullyQualifiedErrorId) +:/;

/** Windows PowerShell's only view: the message, its position, the code, and the error record's properties. */
export const normalView: Format = {
  opening: POSITION,
  read(cursor) {
    const { lines, at, groups } = cursor;
    const quoted = findLine(lines, at + 1, (line) => !line.startsWith("+") || PROPERTY.test(line));
    const stop = findLine(lines, quoted, (line) => line === "" || PROPERTY.test(line), quoted + MAX_MESSAGE_LINES);
    // Only the parser puts its message after the code.
    const isParseError = stop > quoted;
    const [first = "", ...rest] = isParseError ? lines.slice(quoted, stop) : lines.slice(findMessageStart(cursor), at);
    const place = { ...groups, statement: readUnderlined(lines[at + 1], lines[at + 2]) };
    const command = FAILED_COMMAND.exec(first)?.groups?.command;
    const finding = toErrorRecord(command, [first.replace(FAILED_COMMAND, ""), ...rest], place);
    return { findings: [finding], end: skipLines(lines, stop, PROPERTY) };
  },
};

function findMessageStart({ lines, at, floor }: Cursor): number {
  const limit = Math.max(floor, at - MAX_MESSAGE_LINES);
  for (let start = at - 1; start >= limit && lines[start]; start--)
    if (FAILED_COMMAND.test(lines[start] ?? "")) return start;
  let start = Math.max(limit, at - 1);
  while (start > limit && isWrapped(lines[start - 1] ?? "")) start--;
  return start;
}

function isWrapped(line: string): boolean {
  return line.length >= WRAPPED_LENGTH && !line.startsWith("PS ");
}

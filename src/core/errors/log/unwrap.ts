import * as z from "zod";
import { parseJson } from "../../json.ts";
import { redact } from "../../redaction/redact.ts";
import { printable, shorten } from "../../text/printable.ts";
import { dedent, MAX_LINE_LENGTH } from "../lines.ts";
import { expandReports } from "../reports/expand.ts";
import { isJestReport } from "../reports/json.ts";
import { namesErrorType } from "../thrown.ts";
import { stripPrefixes, stripSharedPrefixes } from "./prefixes.ts";

/** A web page or a chat turns spaces into these. */
const NO_BREAK_SPACE = /[\u00a0\u2007\u202f]/g;
const NOT_ASCII = /[^\t\n -~]/;
/** What a CI system writes for its own page to fold and time a part of the log. */
const FOLD_MARK = /(?:travis_(?:time|fold)|section_(?:start|end)):[\w.:=,[\]-]{1,200}$\n?/gm;

const ERROR_MARK = "##[error]";
const LABELLED = /^\s|^$|^\S*(?:error|exception|fatal|fail|panic)|\berror(?::| [A-Z]+\d)|^\S+\.\w+[:(]\d/i;
const FENCE = /^ {0,3}`{3,}[\w+-]* *$/;
/** People write few lines around a pasted log. With more than this, the fences are taken as part of the log. */
const MAX_PROSE_LINES = 6;

/** A stack in any language: a line end, then a frame. */
const ESCAPED_TRACE = /\\n(?:(?:\s|\\t){1,8}(?:at |File |from |\/)|#0 )/;
const JSON_STRING = /"(?:[^"\\]|\\.)*"?/g;
const OUTPUT_FIELD = /^(?:text|error|err|stderr|stdout|output|log|logs|content|stack|trace|traceback|message)$/i;
/** With a drive or a folder before it, `\n` starts a name, as in `C:\node`. */
const WINDOWS_PATH = /\b[A-Za-z]:\\(?![\\n])/;

/** The log that a text holds, before a chat, a page or a JSON field wrapped it. */
export function unwrap(text: string): string {
  const saved = text.includes("```") ? removeFences(text.split("\n")).join("\n") : text;
  const log = removeLineLinks(unescapeText(saved));
  const written = log.includes('{"') ? log.split("\n").map(unescapeLine).join("\n") : log;
  return NOT_ASCII.test(written) ? written.replace(NO_BREAK_SPACE, " ").normalize("NFC") : written;
}

/** A log's lines as the program wrote them, before CI, a container or a logger put anything in front. */
export function toLines(log: string): string[] {
  const stripped = stripPrefixes(dedent(log.replace(FOLD_MARK, "").split("\n")));
  const written = stripSharedPrefixes(stripped.map((line) => replaceErrorMark(line.trimEnd())));
  return dedent(expandReports(written).map((line) => shorten(line, MAX_LINE_LENGTH).trimEnd()));
}

/** Removes `##[error]`. A line with no error label of its own, such as an action's message, gets `Error: `. */
function replaceErrorMark(line: string): string {
  if (!line.startsWith(ERROR_MARK)) return line;
  const message = line.slice(ERROR_MARK.length);
  return LABELLED.test(message) ? message : `Error: ${message}`;
}

export function cleanLines(text: string): string[] {
  return toLines(unwrap(text));
}

/** For a message with one fenced block, returns that block. From any other text it only removes the fences. */
function removeFences(lines: readonly string[]): readonly string[] {
  const fences = lines.flatMap((line, at) => (line.includes("```") && FENCE.test(line) ? [at] : []));
  const [open, close] = fences;
  if (open === undefined) return lines;

  const prose = [...lines.slice(0, open), ...lines.slice((close ?? open) + 1)].filter(Boolean);
  const block = lines.slice(open + 1, close);
  const isPaste = fences.length === 2 && prose.length <= MAX_PROSE_LINES && !prose.some(namesErrorType);
  return isPaste ? block : lines.filter((line) => !FENCE.test(line));
}

/** GitHub's log page links each line's number, and a copy can put that link on the same digits inside the line. */
function removeLineLinks(text: string): string {
  return text.includes("](http") ? text.replace(/\[(\d{1,7})\]\(https?:\/\/[^\s()]{1,300}\)/g, "$1") : text;
}

/** A whole log that was saved as a JSON string, with or without its quotes, or as the fields of one object. */
function unescapeText(text: string): string {
  const body = text.trim();
  if (body.startsWith("{") && body.endsWith("}")) return readOutputFields(parseJson(z.unknown(), body)) ?? text;
  if (body.includes("\n") || body.startsWith("::error ")) return text;
  const isEscaped = body.includes("\\n") && !WINDOWS_PATH.test(body);
  return decode(body) ?? (isEscaped ? decode(`"${body}"`) : undefined) ?? text;
}

/** What one line of a structured log stands for: a stack in some field, perhaps inside a container's record. */
function unescapeLine(record: string): string {
  const output = record.startsWith('{"log":"') ? readOutputFields(parseJson(z.unknown(), record)) : undefined;
  const line = output?.replace(/\n$/, "") ?? record;
  if (!line.includes('{"') || !ESCAPED_TRACE.test(line) || isJestReport(line)) return line;
  const field = line.match(JSON_STRING)?.find((string) => ESCAPED_TRACE.test(string));
  return (field && decode(field)) ?? line;
}

function readOutputFields(value: unknown): string | undefined {
  const fields = Object.entries(value ?? {}).flatMap(([name, field]) =>
    typeof field === "string" && field.includes("\n") && OUTPUT_FIELD.test(name) ? [field] : [],
  );
  return fields.length > 0 ? clean(fields.join("\n")) : undefined;
}

function decode(json: string): string | undefined {
  const value = json.startsWith('"') ? parseJson(z.unknown(), json) : undefined;
  return typeof value === "string" ? clean(value) : undefined;
}

/** Escapes can hide colours and credentials from the first cleaning. */
function clean(text: string): string {
  return redact(printable(text));
}

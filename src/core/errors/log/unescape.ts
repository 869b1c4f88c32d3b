import * as z from "zod";
import { parseJson } from "../../json.ts";
import { redact } from "../../redaction/redact.ts";
import { printable } from "../../text/printable.ts";
import { isJestReport } from "../reports/json.ts";

/** A stack in any language: a line end, then a frame. */
const ESCAPED_TRACE = /\\n(?:(?:\s|\\t){1,8}(?:at |File |from |\/)|#0 )/;
const JSON_STRING = /"(?:[^"\\]|\\.)*"?/g;
const OUTPUT_FIELD = /^(?:text|error|err|stderr|stdout|output|log|logs|content|stack|trace|traceback|message)$/i;
/** With a drive or a folder before it, `\n` starts a name, as in `C:\node`. */
const WINDOWS_PATH = /\b[A-Za-z]:\\(?![\\n])/;

/** A whole log that was saved as a JSON string, with or without its quotes, or as the fields of one object. */
export function unescapeText(text: string): string {
  const body = text.trim();
  if (body.startsWith("{") && body.endsWith("}")) return readOutputFields(parseJson(z.unknown(), body)) ?? text;
  if (body.includes("\n") || body.startsWith("::error ")) return text;
  const isEscaped = body.includes("\\n") && !WINDOWS_PATH.test(body);
  return decode(body) ?? (isEscaped ? decode(`"${body}"`) : undefined) ?? text;
}

/** What one line of a structured log stands for: a stack in some field, perhaps inside a container's record. */
export function unescapeLine(record: string): string {
  const line =
    (record.startsWith('{"log":"')
      ? readOutputFields(parseJson(z.unknown(), record))?.replace(/\n$/, "")
      : undefined) ?? record;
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

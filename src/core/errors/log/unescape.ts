import { redact } from "../../redaction/redact.ts";
import { printable } from "../../text/printable.ts";

const ESCAPED_TRACE = /\\n(?:\s|\\t){1,8}(?:at |File )/;
const JSON_STRING = /"(?:[^"\\]|\\.)*"?/g;

/** A whole log that was saved as a JSON string, with or without its quotes. */
export function unescapeText(text: string): string {
  const body = text.trim();
  if (body.includes("\n") || !body.includes("\\n")) return text;
  return decode(body) ?? decode(`"${body}"`) ?? text;
}

/** The stack trace inside one line of a structured log. */
export function unescapeTrace(line: string): string | undefined {
  if (!ESCAPED_TRACE.test(line) || !line.includes('{"')) return undefined;
  const field = line.match(JSON_STRING)?.find((string) => ESCAPED_TRACE.test(string));
  return field && decode(field);
}

function decode(json: string): string | undefined {
  try {
    const value: unknown = JSON.parse(json);
    // Escapes can hide colours and credentials from the first cleaning.
    return typeof value === "string" ? redact(printable(value)) : undefined;
  } catch {
    return undefined;
  }
}

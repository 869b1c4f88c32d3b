import { redactCredentials } from "../../core/redaction/redact.ts";
import { printable, shorten } from "../../core/text/printable.ts";

/** A page's text as one short line. It is redacted first, since half a credential would not be recognised. */
export function cleanPageText(text: string, limit = 200): string {
  return shorten(
    redactCredentials(printable(text.slice(0, 10_000)))
      .replace(/\s+/g, " ")
      .trim(),
    limit,
  );
}

export function cleanOptionalText(text: string | undefined, limit?: number): string | undefined {
  return (text && cleanPageText(text, limit)) || undefined;
}

import { type Redactor, redactCode } from "../redaction/redact.ts";
import { printable, shorten } from "../text/printable.ts";

/** Makes text from a program, such as a message or a function's name, safe to send: printable, redacted and short. */
export function quote(text: string, chars: number, redactor: Redactor = redactCode): string {
  return shorten(redactor(printable(text)).trim(), Math.round(chars));
}

import { type Redactor, redactCode } from "../redaction/redact.ts";
import { printable, shorten } from "../text/printable.ts";

/** A program's own words, such as a message or a function's name, as they may leave the machine. */
export function quote(text: string, chars: number, redactor: Redactor = redactCode): string {
  return shorten(redactor(printable(text)).trim(), Math.round(chars));
}

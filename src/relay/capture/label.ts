import { redactCredentials } from "../../core/redaction/redact.ts";
import { printable, shorten } from "../../core/text/printable.ts";

const LABEL_CHARS = 500;

/** Redacts and shortens a command, a path or an address, so that it may leave the machine. */
export function toSafeLabel(text: string): string {
  return shorten(redactCredentials(printable(text)), LABEL_CHARS);
}

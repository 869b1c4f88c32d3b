import { redact } from "../../redaction/redact.ts";
import { printable } from "../../text/printable.ts";
import { condense, GAP } from "./reader.ts";

export { MAX_TEXT_LENGTH } from "./reader.ts";

/** The printable text without its credentials and, when it is too long, without the lines that explain nothing. */
export function redactAndClip(text: string): { redacted: string; clipped: boolean } {
  // Redaction can lengthen a text.
  const redacted = condense(redact(printable(condense(text))));
  return { redacted, clipped: redacted.includes(GAP) };
}

import { redact } from "../../redaction/redact.ts";
import { printable } from "../../text/printable.ts";
import { condense, GAP } from "./reader.ts";

export { MAX_TEXT_LENGTH } from "./reader.ts";

/** How `gh run view`, `cat -v` and some pages show the escape character that starts a colour. */
const SHOWN_ESCAPE = /(?:\^\[|[␛←\ufffd]|#033)(?=\[[\d;]{0,40}[mK])/g;
/** A paste can lose the escape character altogether. Colours are then detected by a reset code, such as `[0m`. */
const BARE_RESET = /(?<![^\P{Cc}\s]|\\\w{1,5})\[(?:0|39|22)m(?!\])/u;
const BARE_COLOUR = /(?<![^\P{Cc}\s]|\\\w{1,5})(?=\[\d{1,2}(?:;\d{1,3}){0,8}m)/gu;

/** The printable text without its credentials and, when it is too long, without the lines that explain nothing. */
export function redactAndClip(text: string): { redacted: string; clipped: boolean } {
  // Redaction can lengthen a text.
  const redacted = condense(redact(printable(restoreEscapes(condense(text)))));
  return { redacted, clipped: redacted.includes(GAP) };
}

function restoreEscapes(text: string): string {
  if (!/\[[\d;]{0,40}[mK]/.test(text)) return text;
  const restored = text.replace(SHOWN_ESCAPE, "\x1b");
  return BARE_RESET.test(restored) ? restored.replace(BARE_COLOUR, "\x1b") : restored;
}

import { printable, shorten } from "../../../../core/text/printable.ts";

const LINE_CHARS = 500;

/** A stored name, path or headline, as one line that can be read and typed. An imported one can be of any length. */
export function oneLine(text: string, limit = LINE_CHARS): string {
  return shorten(printable(text).replace(/\s+/g, " ").trim(), limit);
}

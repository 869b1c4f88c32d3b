import { printable, shorten } from "../../../core/text/printable.ts";

const LINE_CHARS = 500;

/** A stored name, path or headline. An imported one can be of any length. */
export function oneLine(text: string, limit = LINE_CHARS): string {
  return printable(shorten(text, limit));
}

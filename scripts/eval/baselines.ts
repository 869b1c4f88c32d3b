import { printable } from "../../src/core/text/printable.ts";

// The two usual ways to key an error, for comparison.

/** The whole text, less timestamps, ids, folders and numbers. */
export function normalisedText(text: string): string {
  return printable(text)
    .replace(/\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]?|\[?\d\d:\d\d:\d\d[\d.]*\]?/g, "")
    .replace(/\b0x[\da-f]+|\b[\da-f-]{12,}\b/gi, "#")
    .replace(/(?:[A-Za-z]:)?(?:[\\/][\w.@~+-]+)+[\\/]/g, "/")
    .replace(/\d+/g, "#")
    .replace(/\s+/g, " ")
    .trim();
}

/** The first line that speaks of an error, normalised in the same way. */
export function firstErrorLine(text: string): string {
  const lines = printable(text).split("\n");
  const line =
    lines.find((each) => /error|exception|panic|fatal/i.test(each)) ?? lines.find((each) => /fail/i.test(each));
  return normalisedText(line ?? text);
}

import { printable, shorten } from "../../../core/text/printable.ts";

const LINE_CHARS = 500;
const numbers = new Intl.NumberFormat("en");

export function formatNumber(count: number): string {
  return numbers.format(count);
}

export function formatCount(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

/** A stored name, path or headline, as one line that can be read and typed. An imported one can be of any length. */
export function oneLine(text: string, limit = LINE_CHARS): string {
  return shorten(printable(text).replace(/\s+/g, " ").trim(), limit);
}

import { detectLineEnd } from "../../client/jsonc-edit.ts";

/** Adds lines after a blank one. The text ends as it did, with or without a newline, so this can be undone exactly. */
export function appendBlock(text: string, block: string): string {
  const eol = detectLineEnd(text);
  const lines = block.replaceAll("\n", eol);
  if (text === "") return lines + eol;
  const body = text.replace(/\r?\n$/, "");
  return body + eol + eol + lines + text.slice(body.length);
}

/** Takes out whole lines, and the blank one that `appendBlock` put before them. */
export function removeBlock(text: string, start: number, end: number): string {
  const after = text.slice(end);
  if (start === 0) return after.replace(/^(?:\r?\n){1,2}/, "");
  return text.slice(0, start).replace(/(?:\r?\n){1,2}$/, "") + after;
}

import { Failure } from "../../core/failure.ts";
import { redactCode } from "../../core/redaction/redact.ts";
import { decodeText } from "../../core/text/decode.ts";
import { splitLines } from "../../core/text/lines.ts";
import { printable } from "../../core/text/printable.ts";
import type { Root } from "../root.ts";
import { readGranted } from "./read-grant.ts";

/** git's own test for a binary file: a NUL this near the start. */
const SNIFFED_CHARS = 8_000;

export interface TextFile {
  path: string;
  lines: string[];
}

export async function readTextFile(root: Root, asked: string): Promise<TextFile> {
  const { path, bytes } = await readGranted(root, asked);
  return { path, lines: splitLines(toShareableText(decodeText(bytes), asked)) };
}

/** A file's text as it may leave the machine. It is redacted whole, since a window could begin inside a private key. */
export function toShareableText(text: string, name: string): string {
  if (text.slice(0, SNIFFED_CHARS).includes("\0")) {
    throw new Failure("refused", `${name} is not a text file, so the relay will not send it.`);
  }
  return redactCode(printable(text));
}

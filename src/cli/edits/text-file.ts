import { isUtf8 } from "node:buffer";
import type { Stats } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { codeOf, Failure, messageOf } from "../../core/failure.ts";
import { utf16Order } from "../../core/text/decode.ts";

/** Somebody else's file, read so that it can be written back as it was saved. */
export interface TextFile {
  text: string;
  /** Undefined when there is no such file. */
  saved: { bytes: Buffer; stats: Stats } | undefined;
  encode(text: string): Buffer;
}

export async function readTextFile(path: string): Promise<TextFile> {
  const saved = await readSaved(path);
  const bytes = saved?.bytes ?? Buffer.alloc(0);
  const order = utf16Order(bytes);
  if (order && bytes.length % 2 === 1) throw new Failure("invalid_argument", "It is cut off in mid-character.");
  // latin1 gives back every byte of an older encoding, whichever that is.
  const encoding = order ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  const ordered = (buffer: Buffer): Buffer => (order === "utf-16be" ? Buffer.from(buffer).swap16() : buffer);
  const whole = ordered(bytes).toString(encoding);
  const bom = whole.startsWith("\ufeff") ? "\ufeff" : "";

  return {
    text: whole.slice(bom.length),
    saved,
    encode(text) {
      const encoded = Buffer.from(bom + text, encoding);
      if (encoded.toString(encoding) === bom + text) return ordered(encoded);
      throw new Failure("invalid_argument", "Its encoding cannot hold the new text. Save it as UTF-8.");
    },
  };
}

async function readSaved(path: string): Promise<TextFile["saved"]> {
  try {
    const stats = await stat(path);
    if (stats.isFile()) return { stats, bytes: await readFile(path) };
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new Failure("invalid_argument", `It cannot be read (${codeOf(error) ?? messageOf(error)}).`);
  }
  throw new Failure("invalid_argument", "It is not a file.");
}

import { isUtf8 } from "node:buffer";
import { Failure } from "../../core/failure.ts";
import { utf16Order } from "../../core/text/decode.ts";

/** A file's text, less its byte order mark, and the way back to bytes as it was saved. */
export interface SavedText {
  text: string;
  encode(text: string): Buffer;
}

export function savedText(bytes: Uint8Array): SavedText {
  const order = utf16Order(bytes);
  if (order && bytes.length % 2 === 1) throw new Failure("invalid_argument", "It is cut off in mid-character.");
  // latin1 gives back every byte of an older encoding, whichever that is.
  const encoding = order ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  const ordered = (buffer: Buffer): Buffer => (order === "utf-16be" ? buffer.swap16() : buffer);
  const whole = ordered(Buffer.from(bytes)).toString(encoding);
  const bom = ["\ufeff", "\xef\xbb\xbf"].find((mark) => whole.startsWith(mark)) ?? "";

  return {
    text: whole.slice(bom.length),
    encode(text) {
      const encoded = Buffer.from(bom + text, encoding);
      if (encoded.toString(encoding) === bom + text) return ordered(encoded);
      throw new Failure("invalid_argument", "Its encoding cannot hold the new text. Save it as UTF-8.");
    },
  };
}

import { windows1252fromString, windows1252toString } from "@exodus/bytes/single-byte.js";
import { Failure } from "../../core/failure.ts";
import { detectLosslessEncoding, type Encoding } from "../../core/text/decode.ts";

/** A file's text without its byte order mark. `encode` turns edited text back into bytes, as the file was saved. */
export interface SavedText {
  text: string;
  encode(text: string): Buffer;
}

interface Codec {
  decode(bytes: Uint8Array): string;
  encode(text: string): Buffer;
}

/** Unlike `TextDecoder`, these keep a byte order mark and half a surrogate pair, so every byte can be written back. */
export const LOSSLESS_CODECS: Record<Encoding, Codec> = {
  "utf-8": { decode: (bytes) => Buffer.from(bytes).toString(), encode: (text) => Buffer.from(text) },
  "utf-16le": {
    decode: (bytes) => Buffer.from(bytes).toString("utf16le"),
    encode: (text) => Buffer.from(text, "utf16le"),
  },
  "utf-16be": {
    decode: (bytes) => Buffer.from(bytes).swap16().toString("utf16le"),
    encode: (text) => Buffer.from(text, "utf16le").swap16(),
  },
  "windows-1252": { decode: windows1252toString, encode: (text) => Buffer.from(windows1252fromString(text)) },
};

export function savedText(bytes: Uint8Array): SavedText {
  const encoding = detectLosslessEncoding(bytes);
  if (encoding.startsWith("utf-16") && bytes.length % 2 === 1)
    throw new Failure("invalid_argument", "It is cut off in mid-character.");
  const { decode, encode } = LOSSLESS_CODECS[encoding];
  const whole = decode(bytes);
  const bom = ["\ufeff", "\xef\xbb\xbf"].find((mark) => whole.startsWith(mark)) ?? "";

  return {
    text: whole.slice(bom.length),
    encode(text) {
      try {
        const encoded = encode(bom + text);
        if (decode(encoded) === bom + text) return encoded;
      } catch {
        // Windows-1252 has no such character.
      }
      throw new Failure("invalid_argument", "Its encoding cannot hold the new text. Save it as UTF-8.");
    },
  };
}

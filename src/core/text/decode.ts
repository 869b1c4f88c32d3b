// The one place that decides how bytes become text. The decoders are @exodus/bytes', because Node 20's own reads
// Windows-1252 as Latin-1, and so loses the euro sign and curly quotes.

import { getBOMEncoding, legacyHookDecode, TextDecoder } from "@exodus/bytes/encoding-lite.js";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be" | "windows-1252";

const SNIFFED_BYTES = 4096;

/** Reads a file as people save it: UTF-8, UTF-16 in either byte order with or without a BOM, else Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, detectUtf16(bytes) ?? detectNarrowEncoding(bytes, false));
}

/** `decodeText` for bytes that arrive in chunks. */
export class StreamDecoder {
  /** Unset while every byte has been ASCII, which reads the same in UTF-8 and Windows-1252. */
  #decoder: InstanceType<typeof TextDecoder> | undefined;
  #hasBegun = false;

  /** `start` is the file's first bytes, for a reader that begins further in. */
  constructor(start?: Uint8Array) {
    if (start) this.#begin(start);
  }

  write(chunk: Uint8Array): string {
    if (!this.#hasBegun) this.#begin(chunk);
    if (!this.#decoder || this.#decoder.encoding === "windows-1252") {
      const text = decodeUtf8(chunk, false);
      if (text?.length === chunk.length) return text;
      // One stray byte in a log must not garble the valid UTF-8 that comes after it.
      if (text !== undefined || !this.#decoder) this.#decoder = new TextDecoder(detectNarrowEncoding(chunk, true));
    }
    return this.#decoder.decode(chunk, { stream: true });
  }

  end(): string {
    return this.#decoder?.decode() ?? "";
  }

  #begin(start: Uint8Array): void {
    this.#hasBegun = true;
    const encoding = getBOMEncoding(start) ?? detectUtf16(start);
    if (encoding) this.#decoder = new TextDecoder(encoding);
  }
}

/** The encoding in which `bytes` can be read and written back unchanged. Windows-1252 maps all 256 bytes. */
export function detectLosslessEncoding(bytes: Uint8Array): Encoding {
  return detectUtf16(bytes) ?? (decodeUtf8(bytes, false) === undefined ? "windows-1252" : "utf-8");
}

/** Undefined when the bytes are not UTF-16. */
export function detectUtf16(bytes: Uint8Array): "utf-16le" | "utf-16be" | undefined {
  const marked = getBOMEncoding(bytes);
  if (marked) return marked === "utf-8" ? undefined : marked;

  // Without a BOM, mostly-Latin UTF-16 shows as a zero in every other byte.
  const pairs = Math.min(bytes.length, SNIFFED_BYTES) >> 1;
  let little = 0;
  let big = 0;
  for (let pair = 0; pair < pairs; pair++) {
    const [first, second] = [bytes[2 * pair], bytes[2 * pair + 1]];
    if (first !== 0 && second === 0) little++;
    if (first === 0 && second !== 0) big++;
  }
  if (pairs > 1 && little > pairs * 0.7) return "utf-16le";
  if (pairs > 1 && big > pairs * 0.7) return "utf-16be";
  return undefined;
}

/** Text with any valid multi-byte character is UTF-8, so that one damaged character does not garble the others. */
function detectNarrowEncoding(bytes: Uint8Array, stream: boolean): Encoding {
  if (decodeUtf8(bytes, stream) !== undefined) return "utf-8";
  return /[\u0080-\ufffc]/.test(new TextDecoder().decode(bytes)) ? "utf-8" : "windows-1252";
}

/** Undefined when it is not valid. With `stream`, the last character may be unfinished. */
function decodeUtf8(bytes: Uint8Array, stream: boolean): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream });
  } catch {
    return undefined;
  }
}

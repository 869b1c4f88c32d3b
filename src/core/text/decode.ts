const SNIFFED_BYTES = 4096;

/** Reads a file as people save it: UTF-8, UTF-16 either way round with or without a BOM, else Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  const wide = utf16Order(bytes);
  if (wide) return new TextDecoder(wide).decode(bytes);
  const text = new TextDecoder().decode(bytes);
  return isLegacyEncoding(text) ? new TextDecoder("windows-1252").decode(bytes) : text;
}

/** One damaged character in real UTF-8 must not turn all the others into mojibake. */
export function isLegacyEncoding(asUtf8: string): boolean {
  return asUtf8.includes("\ufffd") && !/[\u0080-\ufffc]/.test(asUtf8);
}

export function utf16Order(bytes: Uint8Array): "utf-16le" | "utf-16be" | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";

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

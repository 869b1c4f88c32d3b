import { unlessDefect } from "../../core/failure.ts";
import { mayHoldMarkers, withoutMarkers } from "../../core/instruments/markers.ts";
import { savedText } from "../files/saved-text.ts";

/** The second is also in big-endian UTF-16, one byte along. */
const SPELLINGS = ["DBG_", "D\0B\0G\0_"];

export function spellsId({ buffer, byteOffset, byteLength }: Uint8Array): boolean {
  const bytes = Buffer.from(buffer, byteOffset, byteLength);
  return SPELLINGS.some((spelling) => bytes.includes(spelling));
}

/** A file as cleanup would leave it. Adding or removing a marker is then no change, and no part of a fix. */
export function unmarked(path: string, bytes: Uint8Array): Uint8Array {
  if (!mayHoldMarkers(path) || !spellsId(bytes)) return bytes;
  try {
    const { text, encode } = savedText(bytes);
    return encode(withoutMarkers(text).text);
  } catch (error) {
    return unlessDefect(error) ?? bytes;
  }
}

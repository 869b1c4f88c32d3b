import { ignoreFailure } from "../../core/failure.ts";
import { mayHoldMarkers, withoutMarkers } from "../../core/instruments/markers.ts";
import { savedText } from "../files/saved-text.ts";

/** `DBG_` in UTF-8 and in UTF-16. The second also matches big-endian text, one byte further on. */
const SPELLINGS = ["DBG_", "D\0B\0G\0_"];

export function containsMarkerId({ buffer, byteOffset, byteLength }: Uint8Array): boolean {
  const bytes = Buffer.from(buffer, byteOffset, byteLength);
  return SPELLINGS.some((spelling) => bytes.includes(spelling));
}

/** A file as cleanup would leave it. Adding or removing a marker is then no change, and no part of a fix. */
export function stripMarkers(path: string, bytes: Uint8Array): Uint8Array {
  if (!mayHoldMarkers(path) || !containsMarkerId(bytes)) return bytes;
  try {
    const { text, encode } = savedText(bytes);
    return encode(withoutMarkers(text).text);
  } catch (error) {
    return ignoreFailure(error) ?? bytes;
  }
}

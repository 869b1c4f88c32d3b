import { digest } from "../../digest.ts";
import type { SignaturePart } from "../recognition.ts";

/** Raise this with any released change that gives a stored text another signature. */
const SIGNATURE_VERSION = "v1";

export function sign(parts: readonly SignaturePart[]): string {
  const counted = parts.filter((part) => part.counted).map(({ name, value }) => [name, value]);
  return `${SIGNATURE_VERSION}:${digest(JSON.stringify(counted)).slice(0, 32)}`;
}

import { digest } from "../../digest.ts";
import type { SignaturePart } from "../recognition.ts";

/** Raise this with any released change that gives a stored text another signature. Memory then signs its texts again. */
export const SIGNATURE_VERSION = "v2";
const WEAK_PREFIX = `${SIGNATURE_VERSION}:weak-`;

export function sign(parts: readonly SignaturePart[], weak: boolean): string {
  const counted = parts.filter((part) => part.counted).map(({ name, value }) => [name, value]);
  return `${weak ? WEAK_PREFIX : `${SIGNATURE_VERSION}:`}${digest(JSON.stringify(counted)).slice(0, 32)}`;
}

/** False for a signature of an earlier version. A later version's counts as current, so that it is left alone. */
export function isCurrent(signature: string): boolean {
  return !(Number.parseInt(signature.slice(1), 10) < Number(SIGNATURE_VERSION.slice(1)));
}

/** A weak signature would not tell two bugs apart, so two errors that share one are not known to be the same. */
export function isWeak(signature: string): boolean {
  return signature.startsWith(WEAK_PREFIX);
}

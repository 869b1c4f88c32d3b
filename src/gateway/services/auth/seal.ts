import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { digest } from "../../../core/digest.ts";
import { randomHex } from "../../../core/ids.ts";

type Purpose = "api-key" | "refresh-token" | "signing-key" | "form" | "provider-flow" | "throttle";

/** An HMAC of 64 hex digits, which only this gateway can make. The purpose keeps one use of its secret from forging another. */
export function seal(gatewaySecret: string, purpose: Purpose, text: string): string {
  return bytesToHex(hmac(sha256, utf8ToBytes(gatewaySecret), utf8ToBytes(`${purpose}:${text}`)));
}

/** Compares digests, so that the time taken says nothing of the secret. */
export function secretsMatch(claimed: string, secret: string): boolean {
  return digest(claimed) === digest(secret);
}

/** 160 random bits to hand out, and the hash to store. Being random rather than chosen, they need no slow hash. */
export function createSecret(): { secret: string; hash: string } {
  const secret = randomHex(40);
  return { secret, hash: digest(secret) };
}

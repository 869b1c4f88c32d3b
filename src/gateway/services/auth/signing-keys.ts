import { hexToBytes } from "@noble/hashes/utils.js";
import { exportJWK, importJWK, type JWK } from "jose";
import { seal } from "./seal.ts";

// Each day has its own key, derived from the gateway's secret. So every Worker rotates at once, with nothing stored.

export const ALGORITHM = "ES256";
const CURVE = { name: "ECDSA", namedCurve: "P-256" };
const DAY_MS = 86_400_000;
/** PKCS #8 for a P-256 key, up to its 32-byte scalar. */
const PKCS8_PREFIX = "3041020100301306072a8648ce3d020106082a8648ce3d030107042730250201010420";

interface SigningKey {
  kid: string;
  privateKey: CryptoKey;
  publicKey: CryptoKey | Uint8Array;
  jwk: JWK;
}

const derived = new Map<string, SigningKey>();

export function keyIdAt(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** Yesterday's, for tokens that are still alive; today's; and tomorrow's, for clocks and caches that run ahead. */
export function publishedKeyIds(now: number): string[] {
  return [now - DAY_MS, now, now + DAY_MS].map(keyIdAt);
}

export async function deriveSigningKey(gatewaySecret: string, kid: string): Promise<SigningKey> {
  const seed = seal(gatewaySecret, "signing-key", kid);
  const known = derived.get(seed);
  if (known) return known;

  // A first digit of 1 keeps the scalar above zero and below the curve's order.
  const pkcs8 = hexToBytes(`${PKCS8_PREFIX}1${seed.slice(1)}`);
  const privateKey = await crypto.subtle.importKey("pkcs8", pkcs8, CURVE, true, ["sign"]);
  const { kty, crv, x, y } = await exportJWK(privateKey);
  const jwk = { kty, crv, x, y, kid, alg: ALGORITHM, use: "sig" };
  const key = { kid, privateKey, publicKey: await importJWK(jwk), jwk };
  derived.set(seed, key);
  return key;
}

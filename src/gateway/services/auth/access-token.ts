import { hexToBytes } from "@noble/hashes/utils.js";
import { errors, exportJWK, importJWK, type JWK, jwtVerify, SignJWT } from "jose";
import * as z from "zod";
import { randomHex } from "../../../core/ids.ts";
import { DAY_MS } from "../../../core/limits.ts";
import { seal } from "./seal.ts";

export const ACCESS_TOKEN_SECONDS = 3_600;
/** RFC 9068 §2.1. */
const TYPE = "at+jwt";

const ALGORITHM = "ES256";
const CURVE = { name: "ECDSA", namedCurve: "P-256" };
/** PKCS #8 for a P-256 key, up to its 32-byte scalar. */
const PKCS8_PREFIX = "3041020100301306072a8648ce3d020106082a8648ce3d030107042730250201010420";

const Claims = z.object({
  iss: z.string(),
  aud: z.string(),
  sub: z.string(),
  client_id: z.string(),
  scope: z.string(),
  workspace: z.string(),
  grant: z.string(),
  exp: z.number(),
});
export type Claims = z.infer<typeof Claims>;

export async function signAccessToken(secret: string, claims: Omit<Claims, "exp">, now: number): Promise<string> {
  const { kid, privateKey } = await deriveSigningKey(secret, keyIdAt(now));
  const iat = Math.floor(now / 1_000);
  return new SignJWT({ ...claims, iat, exp: iat + ACCESS_TOKEN_SECONDS, jti: randomHex(24) })
    .setProtectedHeader({ alg: ALGORITHM, typ: TYPE, kid })
    .sign(privateKey);
}

/** The claims of an unexpired token that this gateway signed. Its issuer and audience are the caller's to check. */
export async function readAccessToken(secret: string, token: string): Promise<Claims | undefined> {
  const findKey = async ({ kid = "" }: { kid?: string }) => {
    if (!publishedKeyIds(Date.now()).includes(kid)) throw new errors.JWKSNoMatchingKey();
    return (await deriveSigningKey(secret, kid)).publicKey;
  };
  try {
    const expected = { algorithms: [ALGORITHM], typ: TYPE, requiredClaims: ["exp"] };
    const { payload } = await jwtVerify(token, findKey, expected);
    return Claims.safeParse(payload).data;
  } catch (error) {
    if (error instanceof errors.JOSEError) return undefined;
    throw error;
  }
}

// Each day has its own key, derived from the gateway's secret. So every Worker rotates at once, with nothing stored.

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

export async function deriveSigningKey(secret: string, kid: string): Promise<SigningKey> {
  const seed = seal(secret, "signing-key", kid);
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

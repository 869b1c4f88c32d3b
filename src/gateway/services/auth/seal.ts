import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { digest } from "../../../core/digest.ts";
import { ID_DIGITS, randomHex } from "../../../core/ids.ts";

const SECRET_DIGITS = 40;
const SEAL_DIGITS = 16;
const KEY = new RegExp(`^(djb_([0-9a-f]{${ID_DIGITS}})[0-9a-f]{${SECRET_DIGITS}})([0-9a-f]{${SEAL_DIGITS}})$`);

type Purpose =
  | "api-key"
  | "refresh-token"
  | "signing-key"
  | "form"
  | "provider-flow"
  | "throttle"
  | "password-salt"
  | "sign-in-source";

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

/**
 * A key is `djb_`, its workspace, 160 random bits, and the gateway's seal on those. The workspace routes it to
 * its gate without Postgres. The seal lets a made-up key be refused before it can create an object or wake the database.
 */
export function mintKey(gatewaySecret: string, workspaceId: string): string {
  const body = `djb_${workspaceId.slice("ws_".length)}${randomHex(SECRET_DIGITS)}`;
  return body + sealKey(gatewaySecret, body);
}

export function readKeyWorkspace(gatewaySecret: string, key: string): string | undefined {
  const [, body, workspace, claimedSeal] = KEY.exec(key) ?? [];
  return body && claimedSeal && secretsMatch(claimedSeal, sealKey(gatewaySecret, body)) ? `ws_${workspace}` : undefined;
}

function sealKey(gatewaySecret: string, body: string): string {
  return seal(gatewaySecret, "api-key", body).slice(0, SEAL_DIGITS);
}

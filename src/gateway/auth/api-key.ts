import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { digest } from "../../core/digest.ts";
import { ID_DIGITS, randomHex } from "../../core/ids.ts";

const SECRET_DIGITS = 40;
const SEAL_DIGITS = 16;
const KEY = new RegExp(`^(djb_([0-9a-f]{${ID_DIGITS}})[0-9a-f]{${SECRET_DIGITS}})([0-9a-f]{${SEAL_DIGITS}})$`);

/**
 * A key is `djb_`, its workspace, 160 random bits, and the gateway's seal on those. The workspace routes it to
 * its gate without Postgres. The seal turns a made-up key away before it can create an object or wake the database.
 */
export function mintKey(gatewaySecret: string, workspaceId: string): string {
  const body = `djb_${workspaceId.slice("ws_".length)}${randomHex(SECRET_DIGITS)}`;
  return body + seal(gatewaySecret, body);
}

export function workspaceOfKey(gatewaySecret: string, key: string): string | undefined {
  const [, body, workspace, claimedSeal] = KEY.exec(key) ?? [];
  return body && claimedSeal && secretsMatch(claimedSeal, seal(gatewaySecret, body)) ? `ws_${workspace}` : undefined;
}

/** A key is random rather than chosen, so a fast hash is enough. */
export function hashKey(key: string): string {
  return digest(key);
}

/** Compares digests, so that the time taken says nothing of the secret. */
export function secretsMatch(claimed: string, secret: string): boolean {
  return digest(claimed) === digest(secret);
}

function seal(gatewaySecret: string, body: string): string {
  return bytesToHex(hmac(sha256, utf8ToBytes(gatewaySecret), utf8ToBytes(`api-key:${body}`))).slice(0, SEAL_DIGITS);
}

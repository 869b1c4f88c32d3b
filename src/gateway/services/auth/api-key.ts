import { ID_DIGITS, randomHex } from "../../../core/ids.ts";
import { seal, secretsMatch } from "./seal.ts";

const SECRET_DIGITS = 40;
const SEAL_DIGITS = 16;
const KEY = new RegExp(`^(djb_([0-9a-f]{${ID_DIGITS}})[0-9a-f]{${SECRET_DIGITS}})([0-9a-f]{${SEAL_DIGITS}})$`);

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

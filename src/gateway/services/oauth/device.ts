import { randomBytes } from "@noble/hashes/utils.js";
import { Label } from "../../../core/accounts/names.ts";
import { digest } from "../../../core/digest.ts";
import { CLI_CLIENT_ID, type Client, DEVICE_GRANT } from "../../../core/oauth/client.ts";
import { DEVICE_CODE_SECONDS, insertDeviceCode, pollDeviceCode } from "../../../db/device-codes.ts";
import { findGrant, type Grant } from "../../../db/grants.ts";
import { originOf } from "../../http/addresses.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { createSecret } from "../auth/seal.ts";
import { authenticateClient } from "./client-authentication.ts";
import { OAuthError } from "./oauth-error.ts";
import { Parameters, parseRequestedResource, parseScopes } from "./parameters.ts";

// The device grant (RFC 8628).

const INTERVAL_SECONDS = 2;
/** No vowels, so no words (§6.1). Eight of them make 34 bits. */
const LETTERS = "BCDFGHJKLMNPQRSTVWXZ";

export async function startDeviceGrant(c: Incoming): Promise<object> {
  const parameters = await Parameters.fromBody(c.req.raw);
  const client = await authenticateClient(c, parameters, true);
  if (!client.grant_types.includes(DEVICE_GRANT)) {
    throw new OAuthError("unauthorized_client", "This client did not register for the device grant.");
  }
  const { secret, hash } = createSecret();
  const request = {
    hash,
    clientId: client.id,
    deviceName: client.id === CLI_CLIENT_ID ? Label.safeParse(parameters.optional("device_name")).data : undefined,
    scopes: parseScopes(parameters, client.id),
    resource: parseRequestedResource(c, parameters) ?? originOf(c),
  };
  let userCode = createUserCode();
  while (!(await insertDeviceCode(c.env, { ...request, userCode }))) userCode = createUserCode();

  const page = `${originOf(c)}/device`;
  return {
    device_code: secret,
    user_code: userCode,
    verification_uri: page,
    verification_uri_complete: `${page}?user_code=${userCode}`,
    expires_in: DEVICE_CODE_SECONDS,
    interval: INTERVAL_SECONDS,
  };
}

/** Answers a poll: the grant once its user has approved, or else why not yet. */
export async function pollDeviceGrant(env: Env, parameters: Parameters, client: Client): Promise<Grant | undefined> {
  const code = await pollDeviceCode(env, digest(parameters.required("device_code")));
  if (code?.clientId !== client.id) return undefined;
  if (code.answer === "denied") throw new OAuthError("access_denied", "The request was denied in the browser.");
  if (code.grantId) return findGrant(env, { id: code.grantId });
  if (code.expiresAt.getTime() < Date.now()) throw new OAuthError("expired_token", "The code expired. Start again.");

  // Half the interval, so that a late poll and a punctual one are not taken for haste.
  const isTooSoon = code.polledAt && Date.now() - code.polledAt.getTime() < INTERVAL_SECONDS * 500;
  throw new OAuthError(isTooSoon ? "slow_down" : "authorization_pending", "The request has not been answered yet.");
}

/** A code as a person typed it, in any case and with any punctuation. */
export function normaliseUserCode(typed: string): string {
  const letters = typed.toUpperCase().replace(/[^A-Z]/g, "");
  return `${letters.slice(0, 4)}-${letters.slice(4, 12)}`;
}

function createUserCode(): string {
  return normaliseUserCode(Array.from(randomBytes(8), (byte) => LETTERS[byte % LETTERS.length]).join(""));
}

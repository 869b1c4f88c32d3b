import { randomBytes } from "@noble/hashes/utils.js";
import { Label } from "../../../core/accounts/names.ts";
import { digest } from "../../../core/digest.ts";
import { CLI_CLIENT_ID, type Client, clientLabel, DEVICE_GRANT } from "../../../core/oauth/client.ts";
import type { User } from "../../../core/principal.ts";
import {
  DEVICE_CODE_SECONDS,
  findGrant,
  findUnansweredCode,
  type Grant,
  insertDeviceCode,
  pollDeviceCode,
} from "../../../db/oauth.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { createSecret } from "../auth/seal.ts";
import { throttle } from "../auth/throttle.ts";
import type { ConsentRequest } from "./authorization.ts";
import { authenticateClient } from "./client-authentication.ts";
import { getStoredClient } from "./clients.ts";
import { OAuthError } from "./oauth-error.ts";
import { type Parameters, parseRequestedResource, parseScopes } from "./parameters.ts";

// The device grant (RFC 8628).

export { answerDeviceCode } from "../../../db/oauth.ts";

const INTERVAL_SECONDS = 2;
/** No vowels, so no words (§6.1). Eight of them make 34 bits. */
const LETTERS = "BCDFGHJKLMNPQRSTVWXZ";

export async function startDeviceGrant(c: Incoming, parameters: Parameters): Promise<object> {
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
    resource: parseRequestedResource(c, parameters) ?? getGatewayOrigin(c),
  };
  let userCode = createUserCode();
  while (!(await insertDeviceCode(c.env, { ...request, userCode }))) userCode = createUserCode();

  const page = `${getGatewayOrigin(c)}/device`;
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

  // Half the interval, so that a punctual poll that follows a late one is not told to slow down.
  const isTooSoon = code.polledAt && Date.now() - code.polledAt.getTime() < INTERVAL_SECONDS * 500;
  throw new OAuthError(isTooSoon ? "slow_down" : "authorization_pending", "The request has not been answered yet.");
}

/** The unanswered request behind a code that a user typed. Wrong guesses count against the user's limit. */
export async function findDeviceRequest(
  env: Env,
  user: User,
  typed: string,
): Promise<(ConsentRequest & { hash: string; userCode: string }) | undefined> {
  const refund = await throttle(env, "user-code", user.id);
  const code = await findUnansweredCode(env, normaliseUserCode(typed));
  if (!code) return undefined;
  await refund();
  const { hash, userCode, scopes, resource, deviceName } = code;
  const stored = await getStoredClient(env, code.clientId);
  const client = deviceName ? { ...stored, client_name: `${clientLabel(stored)} on ${deviceName}` } : stored;
  return { hash, userCode, client, scopes, resource };
}

/** A code as a person typed it, in any case and with any punctuation. */
function normaliseUserCode(typed: string): string {
  const letters = typed.toUpperCase().replace(/[^A-Z]/g, "");
  return `${letters.slice(0, 4)}-${letters.slice(4, 12)}`;
}

function createUserCode(): string {
  return normaliseUserCode(Array.from(randomBytes(8), (byte) => LETTERS[byte % LETTERS.length]).join(""));
}

import { randomBytes } from "@noble/hashes/utils.js";
import { Label } from "../../../core/accounts/names.ts";
import { PRIVATE } from "../../../core/accounts/private.ts";
import { digest } from "../../../core/digest.ts";
import { newId } from "../../../core/ids.ts";
import { CLI_CLIENT_ID, type Client, clientLabel, DEVICE_GRANT, redirectMatches } from "../../../core/oauth/client.ts";
import { ACCOUNT_SCOPE, type Scope, type User, type UserWorkspace } from "../../../core/principal.ts";
import {
  DEVICE_CODE_SECONDS,
  findGrant,
  findUnansweredCode,
  type Grant,
  insertDeviceCode,
  insertGrant,
  type NewGrant,
  pollDeviceCode,
} from "../../../db/oauth.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { createSecret } from "../auth/seal.ts";
import { throttle } from "../auth/throttle.ts";
import { authenticateClient, fetchClient, getStoredClient } from "./clients.ts";
import { OAuthError, type Parameters, parseRequestedResource, parseScopes } from "./protocol.ts";

export { answerDeviceCode } from "../../../db/oauth.ts";
export type { NewGrant };

/** Who is asking, and where the answer goes. Until these are known to belong together, nothing is redirected. */
export interface Requester {
  client: Client;
  redirectUri: string;
  state: string | undefined;
}

/** What a client asks a user to allow, by an authorization request or from a device. */
export interface ConsentRequest {
  client: Client;
  scopes: Scope[];
  resource: string;
}

export interface AuthorizationRequest extends ConsentRequest {
  codeChallenge: string;
}

export async function identifyRequester(c: Incoming, parameters: Parameters): Promise<Requester> {
  const client = await fetchClient(c, parameters.required("client_id"));
  const registered = client.redirect_uris;
  const redirectUri = parameters.optional("redirect_uri") ?? (registered.length === 1 ? registered[0] : undefined);
  if (!redirectUri || !registered.some((each) => redirectMatches(each, redirectUri))) {
    throw new OAuthError("invalid_request", "redirect_uri is not one that this client has registered.");
  }
  return { client, redirectUri, state: parameters.optional("state") };
}

export function parseAuthorizationRequest(c: Incoming, parameters: Parameters, client: Client): AuthorizationRequest {
  if (parameters.required("response_type") !== "code") {
    throw new OAuthError("unsupported_response_type", "response_type must be code.");
  }
  if (!client.grant_types.includes("authorization_code")) {
    throw new OAuthError("unauthorized_client", "This client did not register for authorization codes.");
  }
  const codeChallenge = parameters.optional("code_challenge") ?? "";
  if (parameters.optional("code_challenge_method") !== "S256" || !/^[\w-]{43}$/.test(codeChallenge)) {
    throw new OAuthError("invalid_request", "PKCE is required: send code_challenge, with code_challenge_method S256.");
  }
  const resource = parseRequestedResource(c, parameters) ?? getGatewayOrigin(c);
  return { client, scopes: parseScopes(parameters, client.id), resource, codeChallenge };
}

/** `dejabug login` is for the whole account. It picks a workspace later, for each checkout. */
export function isLogin({ scopes }: ConsentRequest): boolean {
  return scopes.includes(ACCOUNT_SCOPE);
}

/** The grant for the workspace and scopes that a user chose, or what is wrong with the choice. */
export function buildGrant(
  request: ConsentRequest,
  user: User,
  workspaces: UserWorkspace[],
  chosen: { workspace: string; scopes: string[] },
): NewGrant | string {
  const { client, resource } = request;
  const scopes = request.scopes.filter((scope) => isLogin(request) || chosen.scopes.includes(scope));
  const workspace = workspaces.find(({ name }) => name === (isLogin(request) ? PRIVATE : chosen.workspace));
  if (!workspace) return "Choose one of your workspaces.";
  if (scopes.length === 0) return "Allow at least one thing, or deny the request.";
  return { id: newId("grt"), user, workspaceId: workspace.id, client, scopes, resource };
}

/** Stores the grant, and gives the authorization code that collects its tokens. */
export async function issueCode(env: Env, grant: NewGrant, challenge: string, redirectUri: string): Promise<string> {
  const { secret, hash } = createSecret();
  await insertGrant(env, { ...grant, code: { codeHash: hash, codeChallenge: challenge, redirectUri } });
  return secret;
}

/** Every answer names its issuer (RFC 9207), so that a client of several servers cannot mix them up. */
export function buildRedirectUrl(c: Incoming, requester: Requester, answer: { code: string } | OAuthError): string {
  const { redirectUri, state } = requester;
  const fields = answer instanceof OAuthError ? { error: answer.code, error_description: answer.message } : answer;
  const query = new URLSearchParams({ ...fields, ...(state && { state }), iss: getGatewayOrigin(c) });
  return `${redirectUri}${redirectUri.includes("?") ? "&" : "?"}${query}`;
}

// The device grant (RFC 8628).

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

type DeviceRequest = ConsentRequest & { hash: string; userCode: string };

/** The unanswered request behind a code that a user typed. Wrong guesses count against the user's limit. */
export async function findDeviceRequest(env: Env, user: User, typed: string): Promise<DeviceRequest | undefined> {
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

import { PRIVATE } from "../../../core/accounts/private.ts";
import { newId } from "../../../core/ids.ts";
import type { Client } from "../../../core/oauth/client.ts";
import { redirectMatches } from "../../../core/oauth/client.ts";
import type { Scope } from "../../../core/principal.ts";
import { ACCOUNT_SCOPE, type User, type UserWorkspace } from "../../../core/principal.ts";
import { insertGrant, type NewGrant } from "../../../db/oauth.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { createSecret } from "../auth/seal.ts";
import { fetchClient } from "./clients.ts";
import { OAuthError } from "./oauth-error.ts";
import { type Parameters, parseRequestedResource, parseScopes } from "./parameters.ts";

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
export async function issueCode(
  env: Env,
  grant: NewGrant,
  codeChallenge: string,
  redirectUri: string,
): Promise<string> {
  const { secret, hash } = createSecret();
  await insertGrant(env, { ...grant, code: { codeHash: hash, codeChallenge, redirectUri } });
  return secret;
}

/** Every answer names its issuer (RFC 9207), so that a client of several servers cannot mix them up. */
export function buildRedirectUrl(
  c: Incoming,
  { redirectUri, state }: Requester,
  answer: { code: string } | OAuthError,
): string {
  const fields = answer instanceof OAuthError ? { error: answer.code, error_description: answer.message } : answer;
  const query = new URLSearchParams({ ...fields, ...(state && { state }), iss: getGatewayOrigin(c) });
  return `${redirectUri}${redirectUri.includes("?") ? "&" : "?"}${query}`;
}

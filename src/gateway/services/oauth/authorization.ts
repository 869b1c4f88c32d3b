import type { Client } from "../../../core/oauth/client.ts";
import { redirectMatches } from "../../../core/oauth/redirects.ts";
import type { Scope } from "../../../core/principal.ts";
import { originOf } from "../../http/addresses.ts";
import type { Incoming } from "../../http/env.ts";
import { fetchClient } from "./clients.ts";
import { OAuthError } from "./oauth-error.ts";
import { type Parameters, parseRequestedResource, parseScopes } from "./parameters.ts";

/** Who is asking, and where the answer goes. Until these are known to belong together, nothing is redirected. */
export interface Requester {
  client: Client;
  redirectUri: string;
  state: string | undefined;
}

export interface Terms {
  scopes: Scope[];
  resource: string;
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

export function parseTerms(c: Incoming, parameters: Parameters, client: Client): Terms {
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
  const resource = parseRequestedResource(c, parameters) ?? originOf(c);
  return { scopes: parseScopes(parameters, client.id), resource, codeChallenge };
}

/** Every answer names its issuer (RFC 9207), so that a client of several servers cannot mix them up. */
export function buildRedirectUrl(
  c: Incoming,
  { redirectUri, state }: Requester,
  answer: { code: string } | OAuthError,
): string {
  const fields = answer instanceof OAuthError ? { error: answer.code, error_description: answer.message } : answer;
  const query = new URLSearchParams({ ...fields, ...(state && { state }), iss: originOf(c) });
  return `${redirectUri}${redirectUri.includes("?") ? "&" : "?"}${query}`;
}

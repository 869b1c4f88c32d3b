import * as oauth from "oauth4webapi";
import { fetchNamedByOperator } from "../../../../../durable-objects/env.ts";
import type { Env } from "../../../http/env.ts";
import { type Provider, TIMEOUT_MS } from "./provider.ts";

export function oidc(env: Env): Provider | undefined {
  const { DEJABUG_OIDC_ISSUER: configured, DEJABUG_OIDC_CLIENT_ID: client_id } = env;
  if (!configured || !client_id) return undefined;

  const issuer = new URL(configured);
  const client = { client_id };
  const http = {
    signal: () => AbortSignal.timeout(TIMEOUT_MS),
    [oauth.customFetch]: (url: string, init: RequestInit) => fetchNamedByOperator(env, url, init),
    [oauth.allowInsecureRequests]: issuer.protocol === "http:",
  };
  const discover = async (): Promise<oauth.AuthorizationServer> =>
    oauth.processDiscoveryResponse(issuer, await oauth.discoveryRequest(issuer, http));

  return {
    id: "oidc",
    name: env.DEJABUG_OIDC_NAME || issuer.hostname,
    issuer: issuer.href,

    async authorizationUrl({ redirectUri, state, nonce, verifier }) {
      const url = new URL((await discover()).authorization_endpoint ?? "");
      const query = {
        client_id,
        response_type: "code",
        scope: "openid email",
        redirect_uri: redirectUri,
        state,
        nonce,
        code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
        code_challenge_method: "S256",
      };
      for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
      return url;
    },

    async identify(callback, { redirectUri, state, nonce, verifier }) {
      const server = await discover();
      const answer = oauth.validateAuthResponse(server, client, callback, state);
      const auth = chooseClientAuth(server, env.DEJABUG_OIDC_CLIENT_SECRET);
      const sent = await oauth.authorizationCodeGrantRequest(server, client, auth, answer, redirectUri, verifier, http);
      const expected = { expectedNonce: nonce, requireIdToken: true };
      const tokens = await oauth.processAuthorizationCodeResponse(server, client, sent, expected);
      const idToken = oauth.getValidatedIdTokenClaims(tokens);
      if (!idToken) throw new Error("it sent no ID token");

      // By the specification the address is at the UserInfo endpoint, though many put it in the ID token too.
      const asksUserInfo = idToken.email_verified === undefined && server.userinfo_endpoint;
      const userInfo = asksUserInfo && (await oauth.userInfoRequest(server, client, tokens.access_token, http));
      const claims = userInfo ? await oauth.processUserInfoResponse(server, client, idToken.sub, userInfo) : idToken;
      return {
        identity: { issuer: issuer.href, subject: idToken.sub },
        email: typeof claims.email === "string" ? claims.email : undefined,
        // Amazon Cognito sends it as a string.
        emailVerified: String(claims.email_verified) === "true",
      };
    },
  };
}

/** Basic is the default, but providers disagree on how to escape a secret in it, so the body is used where it can be. */
function chooseClientAuth(server: oauth.AuthorizationServer, secret: string | undefined): oauth.ClientAuth {
  if (!secret) return oauth.None();
  const takesBody = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
  return takesBody ? oauth.ClientSecretPost(secret) : oauth.ClientSecretBasic(secret);
}

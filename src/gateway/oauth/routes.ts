import { Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import type { Failure } from "../../core/failure.ts";
import { ASSERTION_ALGORITHMS, AUTH_METHODS, GRANT_TYPES } from "../../core/oauth/client.ts";
import { OAUTH_PATHS } from "../../core/oauth/paths.ts";
import { SCOPES } from "../../core/principal.ts";
import { getGatewayOrigin, parseResource } from "../http/addresses.ts";
import type { Env, Incoming } from "../http/env.ts";
import { setErrorStatus } from "../http/failures.ts";
import { readForm, readJson } from "../http/request-body.ts";
import { deriveSigningKey, publishedKeyIds } from "../services/auth/access-token.ts";
import { type Limit, throttleAddress } from "../services/auth/throttle.ts";
import { startDeviceGrant } from "../services/oauth/authorization.ts";
import { registerClient } from "../services/oauth/clients.ts";
import { OAuthError, Parameters } from "../services/oauth/protocol.ts";
import { issueTokens, revokeToken } from "../services/oauth/token.ts";

export const MAX_REGISTRATION_BYTES = 8 * 1024;

/** The endpoints that clients call. The authorization endpoint is one that people see, so it is among the pages. */
export const oauth = new Hono<{ Bindings: Env }>();

// None of these reads a cookie, so a client in any web page may call them.
const anyOrigin = cors({ allowMethods: ["GET", "POST"], maxAge: 7_200 });
const cacheControl =
  (policy: string): MiddlewareHandler =>
  (c, next) => {
    c.header("Cache-Control", policy);
    return next();
  };

oauth.use("/.well-known/*", anyOrigin);
oauth.get("/.well-known/oauth-authorization-server", (c) => c.json(serverMetadata(getGatewayOrigin(c), c.env)));
oauth.get(OAUTH_PATHS.keys, cacheControl("public, max-age=3600"), async (c) => {
  const keys = await Promise.all(publishedKeyIds(Date.now()).map((kid) => deriveSigningKey(c.env.DEJABUG_SECRET, kid)));
  return c.json({ keys: keys.map(({ jwk }) => jwk) });
});
oauth.get(`${OAUTH_PATHS.resourceMetadata}/*`, (c) => {
  const typed = getGatewayOrigin(c) + new URL(c.req.url).pathname.slice(OAUTH_PATHS.resourceMetadata.length);
  return parseResource(c, typed) ? c.json(resourceMetadata(getGatewayOrigin(c), typed)) : c.notFound();
});

for (const path of [OAUTH_PATHS.register, OAUTH_PATHS.token, OAUTH_PATHS.revoke, OAUTH_PATHS.device]) {
  oauth.use(path, anyOrigin, cacheControl("no-store"));
}
oauth.post(OAUTH_PATHS.register, throttleByAddress("register"), async (c) => {
  const { id, ...metadata } = await registerClient(c.env, await readJson(c.req.raw, MAX_REGISTRATION_BYTES));
  const issued = { client_id: id, client_id_issued_at: Math.floor(Date.now() / 1_000) };
  return c.json({ ...metadata, ...issued, response_types: ["code"], scope: SCOPES.join(" ") }, 201);
});
oauth.post(OAUTH_PATHS.token, throttleByAddress("token"), async (c) =>
  c.json(await issueTokens(c, await readParameters(c))),
);
oauth.post(OAUTH_PATHS.device, throttleByAddress("device"), async (c) =>
  c.json(await startDeviceGrant(c, await readParameters(c))),
);
oauth.post(OAUTH_PATHS.revoke, throttleByAddress("token"), async (c) => {
  await revokeToken(c, await readParameters(c));
  return c.json({});
});

oauth.onError(async (error, c) => {
  if (error instanceof OAuthError) {
    if (error.code === "invalid_client" && c.req.header("Authorization")) c.header("WWW-Authenticate", "Basic");
    return c.json({ error: error.code, error_description: error.message }, error.code === "invalid_client" ? 401 : 400);
  }
  const failure = await setErrorStatus(error, c);
  return c.json({ error: toOAuthCode(failure), error_description: failure.message });
});

function throttleByAddress(limit: Limit): MiddlewareHandler<{ Bindings: Env }> {
  return (c, next) => throttleAddress(c, limit).then(next);
}

async function readParameters({ req }: Incoming): Promise<Parameters> {
  const form = await readForm(req.raw);
  if (!form) throw new OAuthError("invalid_request", "Send the body as application/x-www-form-urlencoded.");
  return new Parameters(form);
}

/** Never `invalid_grant`: an outage of ours must not sign anybody out. */
function toOAuthCode({ code, retryable }: Failure): string {
  if (retryable) return "temporarily_unavailable";
  return code === "internal" ? "server_error" : "invalid_request";
}

/** RFC 8414. */
function serverMetadata(issuer: string, env: Env): object {
  return {
    issuer,
    authorization_endpoint: issuer + OAUTH_PATHS.authorize,
    token_endpoint: issuer + OAUTH_PATHS.token,
    registration_endpoint: issuer + OAUTH_PATHS.register,
    revocation_endpoint: issuer + OAUTH_PATHS.revoke,
    device_authorization_endpoint: issuer + OAUTH_PATHS.device,
    jwks_uri: issuer + OAUTH_PATHS.keys,
    scopes_supported: SCOPES,
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    token_endpoint_auth_signing_alg_values_supported: ASSERTION_ALGORITHMS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_signing_alg_values_supported: ASSERTION_ALGORITHMS,
    authorization_response_iss_parameter_supported: true,
    // A client that sees this does not register, so a gateway that cannot reach the internet must not offer it.
    client_id_metadata_document_supported: env.DEJABUG_CLIENT_DOCUMENTS !== "off",
  };
}

/** RFC 9728. A client checks that `resource` is the URL that its user typed. */
function resourceMetadata(issuer: string, resource: string): object {
  return {
    resource,
    resource_name: "Dejabug",
    authorization_servers: [issuer],
    scopes_supported: SCOPES,
    bearer_methods_supported: ["header"],
  };
}

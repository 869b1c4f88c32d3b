import type { JWK } from "jose";
import { ASSERTION_ALGORITHMS, AUTH_METHODS, GRANT_TYPES } from "../../core/oauth/client.ts";
import { OAUTH_PATHS } from "../../core/oauth/paths.ts";
import { SCOPES } from "../../core/principal.ts";
import type { Env } from "../http/env.ts";
import { deriveSigningKey, publishedKeyIds } from "../services/auth/access-token.ts";

/** RFC 8414. */
export function serverMetadata(issuer: string, env: Env): object {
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
export function resourceMetadata(issuer: string, resource: string): object {
  return {
    resource,
    resource_name: "Dejabug",
    authorization_servers: [issuer],
    scopes_supported: SCOPES,
    bearer_methods_supported: ["header"],
  };
}

export async function listPublicKeys(gatewaySecret: string): Promise<{ keys: JWK[] }> {
  const keys = await Promise.all(publishedKeyIds(Date.now()).map((kid) => deriveSigningKey(gatewaySecret, kid)));
  return { keys: keys.map(({ jwk }) => jwk) };
}

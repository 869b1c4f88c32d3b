import { newId } from "../../core/ids.ts";
import { SCOPES } from "../../core/principal.ts";
import { saveClient } from "../../db/oauth-clients.ts";
import type { Incoming } from "../http/env.ts";
import { readJson } from "../http/request-body.ts";
import { OAuthError } from "../services/oauth/oauth-error.ts";
import { parseClientMetadata } from "./client-metadata.ts";

const MAX_REGISTRATION_BYTES = 8 * 1024;

/** Dynamic client registration (RFC 7591). */
export async function registerClient({ env, req }: Incoming): Promise<object> {
  const metadata = parseClientMetadata(await readJson(req.raw, MAX_REGISTRATION_BYTES));
  if (metadata.token_endpoint_auth_method === "private_key_jwt" && !metadata.jwks && !metadata.jwks_uri) {
    throw new OAuthError("invalid_client_metadata", "private_key_jwt needs jwks or jwks_uri.");
  }
  const id = newId("app");
  await saveClient(env, { id, ...metadata });
  return {
    ...metadata,
    client_id: id,
    client_id_issued_at: Math.floor(Date.now() / 1_000),
    response_types: ["code"],
    scope: SCOPES.join(" "),
  };
}

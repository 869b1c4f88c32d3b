import { ClientMetadata, DEVICE_GRANT } from "../../core/oauth/client.ts";
import { OAuthError } from "../services/oauth/oauth-error.ts";

/** Checks a registration or a client's document. */
export function parseClientMetadata(sent: unknown): ClientMetadata {
  // Some serialisers write every absent field as null.
  const isObject = typeof sent === "object" && sent !== null && !Array.isArray(sent);
  if (!isObject) throw new OAuthError("invalid_client_metadata", "Client metadata must be a JSON object.");
  const parsed = ClientMetadata.safeParse(
    Object.fromEntries(Object.entries(sent).filter(([, value]) => value !== null)),
  );
  if (!parsed.success) {
    const { path = [], message = "" } = parsed.error.issues[0] ?? {};
    const code = path[0] === "redirect_uris" ? "invalid_redirect_uri" : "invalid_client_metadata";
    throw new OAuthError(code, `${path.join(".")}: ${message}.`);
  }

  const { redirect_uris, grant_types } = parsed.data;
  if (!grant_types.includes(DEVICE_GRANT)) {
    if (!grant_types.includes("authorization_code")) {
      throw new OAuthError("invalid_client_metadata", "grant_types must have authorization_code or the device grant.");
    }
    if (redirect_uris.length === 0) throw new OAuthError("invalid_redirect_uri", "redirect_uris is required.");
  }
  return parsed.data;
}

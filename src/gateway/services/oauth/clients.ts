import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { newId } from "../../../core/ids.ts";
import { CLI_CLIENT_ID, type Client, ClientMetadata, DEVICE_GRANT, isDocumentId } from "../../../core/oauth/client.ts";
import { findClient, saveClient } from "../../../db/oauth.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { throttleAddress } from "../auth/throttle.ts";
import { fetchDocument } from "./fetch-document.ts";
import { OAuthError } from "./oauth-error.ts";

const MAX_DOCUMENT_BYTES = 5 * 1024;
const DOCUMENT_FRESH_MS = 5 * 60_000;

const CLI: Client = {
  id: CLI_CLIENT_ID,
  client_name: "The dejabug command",
  redirect_uris: [],
  grant_types: [DEVICE_GRANT, "refresh_token"],
  token_endpoint_auth_method: "none",
};

/** Dynamic client registration (RFC 7591). */
export async function registerClient(env: Env, sent: unknown): Promise<Client> {
  const client = { id: newId("app"), ...parseClientMetadata(sent) };
  if (client.token_endpoint_auth_method === "private_key_jwt" && !client.jwks && !client.jwks_uri) {
    throw new OAuthError("invalid_client_metadata", "private_key_jwt needs jwks or jwks_uri.");
  }
  await saveClient(env, client);
  return client;
}

/** A client as it was last stored. Nothing is fetched, so a client's outage cannot hold up a refresh. */
export async function getStoredClient(env: Env, id: string): Promise<Client> {
  if (id === CLI.id) return CLI;
  const stored = isWellFormed(id) ? await findClient(env, id) : undefined;
  if (stored) return stored.client;
  throw new OAuthError(
    "invalid_client",
    "This client is not registered here. Remove the connection, and add it again.",
  );
}

/** Like `getStoredClient`, but fetches a metadata document that is not fresh. If that fails, the stored copy is used. */
export async function fetchClient(c: Incoming, id: string): Promise<Client> {
  if (!isDocumentId(id) || c.env.DEJABUG_CLIENT_DOCUMENTS === "off") return getStoredClient(c.env, id);
  if (!isWellFormed(id)) {
    throw new OAuthError("invalid_client", "client_id must be a normalised https URL with a path and no fragment.");
  }
  const stored = await findClient(c.env, id);
  if (stored && Date.now() - stored.savedAt.getTime() < DOCUMENT_FRESH_MS) return stored.client;

  try {
    await throttleAddress(c, "document");
    const client = await readDocument(c.env, id);
    await saveClient(c.env, client);
    return client;
  } catch (error) {
    if (!(error instanceof Failure || error instanceof OAuthError)) throw error;
    if (stored) return stored.client;
    if (error instanceof Failure && error.retryable) throw error;
    throw new OAuthError("invalid_client", `This client's metadata document cannot be used: ${error.message}`);
  }
}

async function readDocument(env: Env, id: string): Promise<Client> {
  const document = await fetchDocument(env, id, MAX_DOCUMENT_BYTES);
  if (!z.object({ client_id: z.literal(id) }).safeParse(document).success) {
    throw new OAuthError("invalid_client", "its client_id is not its own address.");
  }
  return { id, ...parseClientMetadata(document) };
}

function isWellFormed(id: string): boolean {
  if (!isDocumentId(id)) return /^app_\w{1,64}$/.test(id);
  const url = id.length <= 1_000 ? URL.parse(id) : null;
  return url !== null && url.pathname !== "/" && id === url.origin + url.pathname + url.search;
}

/** Checks a registration or a client's document. */
function parseClientMetadata(sent: unknown): ClientMetadata {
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

import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { CLI_CLIENT_ID, type Client, DEVICE_GRANT, isDocumentId } from "../../../core/oauth/client.ts";
import { findClient, saveClient } from "../../../db/oauth-clients.ts";
import { clientAddress } from "../../http/client-address.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { parseClientMetadata } from "../../oauth/client-metadata.ts";
import { throttle } from "../auth/throttle.ts";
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

/** A client as it was last seen. Nothing is fetched, so a client's outage cannot hold up a refresh. */
export async function getStoredClient(env: Env, id: string): Promise<Client> {
  if (id === CLI.id) return CLI;
  const stored = isWellFormed(id) ? await findClient(env, id) : undefined;
  if (stored) return stored.client;
  throw new OAuthError(
    "invalid_client",
    "This client is not registered here. Remove the connection, and add it again.",
  );
}

/** A client as it describes itself now, or failing that, as it last did. */
export async function fetchClient(c: Incoming, id: string): Promise<Client> {
  if (!isDocumentId(id) || c.env.DEJABUG_CLIENT_DOCUMENTS === "off") return getStoredClient(c.env, id);
  if (!isWellFormed(id)) {
    throw new OAuthError("invalid_client", "client_id must be a normalised https URL with a path and no fragment.");
  }
  const stored = await findClient(c.env, id);
  if (stored && Date.now() - stored.savedAt.getTime() < DOCUMENT_FRESH_MS) return stored.client;

  try {
    await throttle(c.env, "document", clientAddress(c));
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

import { createLocalJWKSet, decodeJwt, jwtVerify } from "jose";
import * as z from "zod";
import { fetchNamedByOperator } from "../../../../durable-objects/env.ts";
import { Failure, getErrorMessage } from "../../../core/failure.ts";
import { newId } from "../../../core/ids.ts";
import { parseJson } from "../../../core/json.ts";
import {
  ASSERTION_ALGORITHMS,
  CLI_CLIENT_ID,
  type Client,
  ClientMetadata,
  DEVICE_GRANT,
  isDocumentId,
  KeySet,
} from "../../../core/oauth/client.ts";
import { OAUTH_PATHS } from "../../../core/oauth/paths.ts";
import { findClient, saveClient } from "../../../db/oauth.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { Throttled } from "../../http/failures.ts";
import { readText } from "../../http/request-body.ts";
import { throttle, throttleAddress } from "../auth/throttle.ts";
import { OAuthError, type Parameters } from "./protocol.ts";

export const MAX_DOCUMENT_BYTES = 5 * 1024;
const DOCUMENT_FRESH_MS = 5 * 60_000;

const JWT_BEARER = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
/** With the tolerance at each end, this must stay below the `assertion` throttle's window, which stops replays. */
const ASSERTION_SECONDS = 10 * 60;
const TOLERANCE_SECONDS = 60;

export const MAX_KEY_SET_BYTES = 16 * 1024;
const MAX_KEY_SETS = 100;
/** Short, so that a client's new key is soon known, and its withdrawn one soon forgotten. */
const KEYS_FRESH_MS = 30_000;
export const KEYS_OUTAGE_MS = 3_600_000;

const FETCH_TIMEOUT_MS = 10_000;
/** An address, a name with no dot, or a name under a suffix that is kept for private use. */
const NOT_PUBLIC = /^[\d.]+$|^\[|^[^.]*\.?$|\.(?:localhost|local|internal|home\.arpa)\.?$/;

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
  const reason = "This client is not registered here. Remove the connection, and add it again.";
  throw new OAuthError("invalid_client", reason);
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
  const given = Object.entries(sent).filter(([, value]) => value !== null);
  const parsed = ClientMetadata.safeParse(Object.fromEntries(given));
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

const keySets = new Map<string, { keys: KeySet; fetchedAt: number }>();

/** Which client is calling. `firstContact` lets it be one whose document has not been seen yet. */
export async function authenticateClient(c: Incoming, parameters: Parameters, firstContact = false): Promise<Client> {
  const assertion = parameters.optional("client_assertion");
  const id = parameters.optional("client_id") ?? readBasicUser(c.req.raw) ?? readSubject(assertion);
  if (!id) throw new OAuthError("invalid_client", "client_id is required.");
  const client = await (assertion || firstContact ? fetchClient(c, id) : getStoredClient(c.env, id));

  if (assertion) {
    if (parameters.required("client_assertion_type") !== JWT_BEARER)
      throw assertionRefusal(`its type must be ${JWT_BEARER}`);
    await checkAssertion(c, client, assertion);
  } else if (client.token_endpoint_auth_method === "private_key_jwt" && !isDocumentId(id)) {
    // ChatGPT's document may declare this method and then send nothing, so only a registration is held to it.
    throw new OAuthError("invalid_client", "This client registered for private_key_jwt, and sent no assertion.");
  }
  return client;
}

/** RFC 7523 §3. */
async function checkAssertion(c: Incoming, client: Client, assertion: string): Promise<void> {
  const issuer = getGatewayOrigin(c);
  const { payload } = await jwtVerify(assertion, createLocalJWKSet(await loadClientKeys(c, client)), {
    algorithms: ASSERTION_ALGORITHMS,
    issuer: client.id,
    subject: client.id,
    audience: [issuer, issuer + OAUTH_PATHS.token, issuer + new URL(c.req.raw.url).pathname],
    requiredClaims: ["exp", "jti"],
    clockTolerance: TOLERANCE_SECONDS,
  }).catch((error: unknown) => {
    throw assertionRefusal(getErrorMessage(error).replaceAll('"', ""));
  });

  const now = Date.now() / 1_000;
  const isTimely =
    payload.iat === undefined
      ? (payload.exp ?? now) <= now + ASSERTION_SECONDS
      : Math.abs(now - payload.iat) <= ASSERTION_SECONDS / 2;
  if (!isTimely) throw assertionRefusal("it must have been issued just now, or without iat, expire within ten minutes");
  await throttle(c.env, "assertion", `${client.id} ${payload.jti}`).catch((error: unknown) => {
    throw error instanceof Throttled ? assertionRefusal("it has been used before") : error;
  });
}

/** Some libraries send a public client's id this way, with no password. */
function readBasicUser(request: Request): string | undefined {
  const encoded = /^Basic +(\S+)$/i.exec(request.headers.get("Authorization") ?? "")?.[1];
  try {
    return encoded && decodeURIComponent(atob(encoded).replace(/:[^:]*$/, ""));
  } catch {
    return undefined;
  }
}

function readSubject(assertion: string | undefined): string | undefined {
  try {
    const subject: unknown = assertion && decodeJwt(assertion).sub;
    return typeof subject === "string" ? subject : undefined;
  } catch {
    return undefined;
  }
}

function assertionRefusal(why: string): OAuthError {
  return new OAuthError("invalid_client", `The client assertion was refused: ${why}.`);
}

/** A client's own keys, or those at its `jwks_uri`. The last good copy covers a short outage there. */
async function loadClientKeys(c: Incoming, { jwks, jwks_uri: address }: Client): Promise<KeySet> {
  if (jwks) return jwks;
  if (!address) throw assertionRefusal("the client has published no keys");
  const last = keySets.get(address);
  if (last && Date.now() - last.fetchedAt < KEYS_FRESH_MS) return last.keys;
  try {
    await throttleAddress(c, "document");
    const keys = KeySet.safeParse(await fetchDocument(c.env, address, MAX_KEY_SET_BYTES)).data;
    if (!keys) throw new Error(`${address} holds no key set.`);
    if (keySets.size >= MAX_KEY_SETS) keySets.clear();
    keySets.set(address, { keys, fetchedAt: Date.now() });
    return keys;
  } catch (cause) {
    if (last && Date.now() - last.fetchedAt < KEYS_OUTAGE_MS) return last.keys;
    throw new Failure("unavailable", `The client's keys cannot be read: ${getErrorMessage(cause)}`, { cause });
  }
}

/**
 * Fetches JSON from an address that a stranger chose. The name is checked here. Where it leads is checked by the
 * runtime, whose `fetch` connects to public addresses only.
 */
async function fetchDocument(env: Env, address: string, maxBytes: number): Promise<unknown> {
  const { protocol, host, hostname } = new URL(address);
  const fail = (problem: string): Failure => new Failure("refused", `${address} ${problem}.`);
  const isTrusted = env.DEJABUG_TRUSTED_CLIENT_HOSTS?.split(",").some((entry) => entry.trim().toLowerCase() === host);
  if (protocol !== "https:" || (NOT_PUBLIC.test(hostname) && !isTrusted)) throw fail("is not a public https address");

  const init: RequestInit = {
    headers: { Accept: "application/json", "User-Agent": "Dejabug" },
    redirect: "manual",
    signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
  };
  const unreachable = (): never => {
    throw fail("could not be fetched");
  };
  const fetching = isTrusted ? fetchNamedByOperator(env, address, init) : fetch(address, init);
  const response = await fetching.catch(unreachable);
  if (response.status !== 200) throw fail(`answered HTTP ${response.status}, where 200 with no redirect is needed`);
  const text = await readText(response, maxBytes).catch(unreachable);
  if (text === undefined) throw fail(`is larger than ${maxBytes / 1024} KB`);
  const document = parseJson(z.unknown(), text);
  if (document === undefined) throw fail("is not JSON");
  return document;
}

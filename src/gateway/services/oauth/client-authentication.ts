import { createLocalJWKSet, decodeJwt, jwtVerify } from "jose";
import { Failure, getErrorMessage } from "../../../core/failure.ts";
import { ASSERTION_ALGORITHMS, type Client, isDocumentId, KeySet } from "../../../core/oauth/client.ts";
import { OAUTH_PATHS } from "../../../core/oauth/paths.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Incoming } from "../../http/env.ts";
import { Throttled } from "../../http/failures.ts";
import { throttle, throttleAddress } from "../auth/throttle.ts";
import { fetchClient, getStoredClient } from "./clients.ts";
import { fetchDocument } from "./fetch-document.ts";
import { OAuthError } from "./oauth-error.ts";
import type { Parameters } from "./parameters.ts";

const JWT_BEARER = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
/** With the tolerance at each end, this must stay below the `assertion` throttle's window, which stops replays. */
const ASSERTION_SECONDS = 10 * 60;
const TOLERANCE_SECONDS = 60;

const MAX_KEY_SET_BYTES = 16 * 1024;
const MAX_KEY_SETS = 100;
/** Short, so that a client's new key is soon known, and its withdrawn one soon forgotten. */
const FRESH_MS = 30_000;
const OUTAGE_MS = 3_600_000;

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
  if (last && Date.now() - last.fetchedAt < FRESH_MS) return last.keys;
  try {
    await throttleAddress(c, "document");
    const keys = KeySet.safeParse(await fetchDocument(c.env, address, MAX_KEY_SET_BYTES)).data;
    if (!keys) throw new Error(`${address} holds no key set.`);
    if (keySets.size >= MAX_KEY_SETS) keySets.clear();
    keySets.set(address, { keys, fetchedAt: Date.now() });
    return keys;
  } catch (cause) {
    if (last && Date.now() - last.fetchedAt < OUTAGE_MS) return last.keys;
    throw new Failure("unavailable", `The client's keys cannot be read: ${getErrorMessage(cause)}`, { cause });
  }
}

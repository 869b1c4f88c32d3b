import { calculatePKCECodeChallenge } from "oauth4webapi";
import { CLIENT, GATEWAY } from "../../../core/accounts/audit.ts";
import { digest } from "../../../core/digest.ts";
import { ID_DIGITS } from "../../../core/ids.ts";
import { type Client, DEVICE_GRANT } from "../../../core/oauth/client.ts";
import { ALL_SCOPES, type Scope } from "../../../core/principal.ts";
import { findGrant, type Grant, spendToken } from "../../../db/oauth.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { revokeGrant } from "../accounts/credentials.ts";
import { ACCESS_TOKEN_SECONDS, readAccessToken, signAccessToken } from "../auth/access-token.ts";
import { askGate } from "../auth/credentials.ts";
import { seal, secretsMatch } from "../auth/seal.ts";
import { pollDeviceGrant } from "./authorization.ts";
import { authenticateClient } from "./clients.ts";
import { OAuthError, type Parameters, parseRequestedResource } from "./protocol.ts";

const REFRESH_TOKEN = new RegExp(`^djr_([0-9a-f]{${ID_DIGITS}})_([1-9]\\d{0,8})_[0-9a-f]{64}$`);

/** The grant behind a code or token that a client sent. A code is generation 0, and refresh tokens count on from it. */
interface PresentedGrant {
  grant: Grant | undefined;
  generation: number;
}

const GRANT_READERS = new Map<string, (env: Env, parameters: Parameters, client: Client) => Promise<PresentedGrant>>([
  ["authorization_code", readCodeGrant],
  ["refresh_token", readRefreshGrant],
  [DEVICE_GRANT, async (...request) => ({ grant: await pollDeviceGrant(...request), generation: 0 })],
]);

/** The token endpoint. Everything is checked before anything is spent, so a bad request costs the holder nothing. */
export async function issueTokens(c: Incoming, parameters: Parameters): Promise<object> {
  const { env } = c;
  const readGrant = GRANT_READERS.get(parameters.required("grant_type"));
  if (!readGrant)
    throw new OAuthError("unsupported_grant_type", `grant_type must be one of ${[...GRANT_READERS.keys()]}.`);
  const client = await authenticateClient(c, parameters);
  const { grant, generation } = await readGrant(env, parameters, client);
  if (grant?.clientId !== client.id) throw invalidGrant();
  const audience = chooseAudience(c, parameters, grant);
  const scope = narrowScopes(parameters, grant).join(" ");
  if (!(await askGate(env, grant.workspaceId, grant.id))) {
    // The gate knows of a revocation that Postgres missed, and that may not have reached the grant's keys.
    if (!grant.revokedAt)
      await revokeGrant(env, grant, { actor: GATEWAY, detail: "an earlier revocation was finished" });
    throw invalidGrant();
  }

  const outcome = await spendToken(env, grant.id, generation);
  if (outcome === "reused") {
    // Two parties hold it, and there is no telling which is the thief (OAuth 2.1 §4.1.3, §4.3.1).
    const detail = `a ${generation === 0 ? "code" : "refresh token"} was used twice`;
    await revokeGrant(env, grant, { actor: GATEWAY, detail });
  }
  if (outcome === "reused" || outcome === "dead") throw invalidGrant();

  const { id, userId: sub, workspaceId: workspace } = grant;
  const claims = { iss: getGatewayOrigin(c), aud: audience, sub, client_id: client.id, scope, workspace, grant: id };
  return {
    access_token: await signAccessToken(env.DEJABUG_SECRET, claims, Date.now()),
    token_type: "Bearer",
    expires_in: ACCESS_TOKEN_SECONDS,
    refresh_token: mintRefreshToken(env.DEJABUG_SECRET, id, generation + 1),
    scope,
  };
}

/** RFC 7009. Either kind of token ends its whole grant, and an unknown one is no error. */
export async function revokeToken(c: Incoming, parameters: Parameters): Promise<void> {
  const { env } = c;
  const client = await authenticateClient(c, parameters);
  const token = parameters.required("token");
  const id =
    readRefreshToken(env.DEJABUG_SECRET, token)?.grantId ?? (await readAccessToken(env.DEJABUG_SECRET, token))?.grant;
  const grant = id && (await findGrant(env, { id }));
  if (!grant) return;
  if (grant.clientId !== client.id) throw new OAuthError("invalid_grant", "This token is another client's.");
  await revokeGrant(env, grant, { actor: CLIENT, detail: "it signed out" });
}

async function readCodeGrant(env: Env, parameters: Parameters): Promise<PresentedGrant> {
  const verifier = parameters.required("code_verifier");
  const grant = await findGrant(env, { codeHash: digest(parameters.required("code")) });
  if (!grant) throw invalidGrant();
  const challenge = await calculatePKCECodeChallenge(verifier);
  if (!/^[\w.~-]{43,128}$/.test(verifier) || challenge !== grant.codeChallenge) {
    throw new OAuthError("invalid_grant", "code_verifier does not match the challenge.");
  }
  if ((parameters.optional("redirect_uri") ?? grant.redirectUri) !== grant.redirectUri) {
    throw new OAuthError("invalid_grant", "redirect_uri is not the one that the code was sent to.");
  }
  return { grant, generation: 0 };
}

async function readRefreshGrant(env: Env, parameters: Parameters): Promise<PresentedGrant> {
  const token = readRefreshToken(env.DEJABUG_SECRET, parameters.required("refresh_token"));
  if (!token) throw invalidGrant();
  return { grant: await findGrant(env, { id: token.grantId }), generation: token.generation };
}

/** A grant for the whole gateway can be narrowed to one endpoint, and none can be widened. */
function chooseAudience(c: Incoming, parameters: Parameters, { resource }: Grant): string {
  const asked = parseRequestedResource(c, parameters) ?? resource;
  const isHere = new URL(resource).origin === getGatewayOrigin(c);
  if (!isHere) throw new OAuthError("invalid_grant", `This sign-in was for ${resource}. Sign in again here.`);
  if (asked === resource || resource === getGatewayOrigin(c)) return asked;
  throw new OAuthError("invalid_target", `This grant is for ${resource} alone.`);
}

/** Clients repeat what they first asked for, even where their user allowed less. So the excess is dropped. */
function narrowScopes(parameters: Parameters, { scopes }: Grant): Scope[] {
  const words = parameters.optional("scope")?.split(" ") ?? [];
  if (!ALL_SCOPES.some((scope) => words.includes(scope))) return scopes;
  const narrowed = scopes.filter((scope) => words.includes(scope));
  if (narrowed.length === 0) throw new OAuthError("invalid_scope", `This grant allows only ${scopes.join(" ")}.`);
  return narrowed;
}

function invalidGrant(): OAuthError {
  return new OAuthError("invalid_grant", "This code or token is unknown, spent, expired or revoked. Sign in again.");
}

/**
 * A refresh token is its grant, its generation and the gateway's seal on both. So racing clients can be given the
 * same successor, and a spent token of any age is recognised, with no token stored.
 */
function mintRefreshToken(secret: string, grantId: string, generation: number): string {
  const body = `djr_${grantId.slice("grt_".length)}_${generation}`;
  return `${body}_${seal(secret, "refresh-token", body)}`;
}

function readRefreshToken(secret: string, token: string): { grantId: string; generation: number } | undefined {
  const match = REFRESH_TOKEN.exec(token);
  if (!match) return undefined;
  const [grantId, generation] = [`grt_${match[1]}`, Number(match[2])];
  return secretsMatch(token, mintRefreshToken(secret, grantId, generation)) ? { grantId, generation } : undefined;
}

import { setAllowance } from "../../../../durable-objects/gate/allowances.ts";
import { Tenant } from "../../../../durable-objects/tenant.ts";
import { digest } from "../../../core/digest.ts";
import { unwrap } from "../../../core/failure.ts";
import type { Principal } from "../../../core/principal.ts";
import { RELAY_PATH } from "../../../core/protocol/messages.ts";
import type { Env } from "../../http/env.ts";
import { type Claims, readAccessToken } from "./access-token.ts";
import { readKeyWorkspace } from "./seal.ts";
import { getBucket, limitRate } from "./throttle.ts";

/** How long a Worker caches the gate's answer, and so how long a revoked credential can still work. */
export const TRUST_MS = 3_000;
const MAX_CACHED_TOKENS = 10_000;
const UNKNOWN_TOKEN = "This key or token is unknown here, has expired or was revoked. Sign in again, or get a new key.";
const DELETED_WORKSPACE =
  "The workspace that this key or token was for has been deleted. In a checkout, run `dejabug workspace use NAME` to choose another.";

interface TokenCheck {
  principal: Principal | undefined;
  isWorkspaceDeleted?: boolean;
  /** Present for an access token, and absent for a key. */
  claims: Claims | undefined;
}

// By the token's hash. Settled values only: a pending promise must never be shared between requests.
const cache = new Map<string, TokenCheck & { expiresAt: number; freshUntil: number }>();

/** Whom a key or an access token speaks for at this address, or why it is refused. Counts against the rate limit. */
export async function authenticateToken(
  env: Env,
  token: string,
  origin: string,
  path: string,
): Promise<Principal | { refusal: string }> {
  const hash = digest(token);
  // A stale answer is good enough for the rate limit. Otherwise a flood would all ask the gate each time one went stale.
  // An expired token never reaches the gate, so its cached answer is never replaced, and must not be used.
  const cached = cache.get(hash);
  const lastKnown = cached && Date.now() < cached.expiresAt ? cached.principal : undefined;
  if (lastKnown) limitRate(env, lastKnown, path);
  const { principal, claims, isWorkspaceDeleted } =
    cached && Date.now() < cached.freshUntil ? cached : await checkToken(env, token, hash);
  if (!principal) return { refusal: isWorkspaceDeleted ? DELETED_WORKSPACE : UNKNOWN_TOKEN };
  if (claims && !isIssuedFor(claims, origin, path)) {
    return { refusal: `This token was issued for ${claims.aud}. Sign in again for this address.` };
  }
  if (!lastKnown) limitRate(env, principal, path);
  return principal;
}

/**
 * Asks the gate, with no cache, about a grant's id or a key's hash. The gate then remembers the credential, which so
 * keeps working while Postgres is down.
 */
export async function askGate(env: Env, workspaceId: string, handle: string): Promise<Principal | undefined> {
  return unwrap(await new Tenant(env, workspaceId).gate((gate) => gate.authenticate(workspaceId, handle)));
}

/** `askGate`, which also reports this Worker's count of requests, and learns what requests and storage are left. */
async function askGateAndSyncRate(env: Env, workspaceId: string, handle: string): Promise<Principal | undefined> {
  const bucket = getBucket(env, workspaceId);
  const taken = bucket?.report(Date.now()) ?? 0;
  const tenant = new Tenant(env, workspaceId);
  const { verdict, left, allowance } = await tenant.gate((gate) =>
    gate.authenticateAndCharge(workspaceId, handle, taken),
  );
  if (left !== undefined) bucket?.lowerTo(left, Date.now());
  setAllowance(workspaceId, allowance);
  return unwrap(verdict);
}

async function checkToken(env: Env, token: string, hash: string): Promise<TokenCheck> {
  const askedAt = Date.now();
  const keyWorkspace = readKeyWorkspace(env.DEJABUG_SECRET, token);
  const claims = keyWorkspace ? undefined : await readAccessToken(env.DEJABUG_SECRET, token);
  const workspaceId = keyWorkspace ?? claims?.workspace;
  if (!workspaceId) return { principal: undefined, claims };

  const stored = await askGateAndSyncRate(env, workspaceId, claims?.grant ?? hash);
  const allowed = claims?.scope.split(" ");
  const principal = stored && { ...stored, scopes: stored.scopes.filter((scope) => allowed?.includes(scope) ?? true) };
  const expiresAt = claims ? claims.exp * 1_000 : (principal?.expiresAt ?? Number.POSITIVE_INFINITY);
  const isWorkspaceDeleted = !stored && (await new Tenant(env, workspaceId).gate((gate) => gate.isClosed()));
  if (cache.size >= MAX_CACHED_TOKENS) cache.clear();
  cache.set(hash, {
    principal,
    claims,
    isWorkspaceDeleted,
    expiresAt,
    freshUntil: Math.min(askedAt + TRUST_MS, expiresAt),
  });
  return { principal, claims, isWorkspaceDeleted };
}

/** A relay's socket serves every MCP endpoint, so a token for any of them may open one. */
function isIssuedFor({ iss, aud }: Claims, origin: string, path: string): boolean {
  return iss === origin && (aud === origin || aud === origin + path || path === RELAY_PATH);
}

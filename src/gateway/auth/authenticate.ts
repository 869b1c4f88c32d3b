import type { MiddlewareHandler } from "hono";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { digest } from "../../core/digest.ts";
import { Failure, unwrap } from "../../core/failure.ts";
import { OAUTH_PATHS } from "../../core/oauth/paths.ts";
import { type Principal, SCOPES } from "../../core/principal.ts";
import { RELAY_PATH } from "../../core/protocol/messages.ts";
import { originOf, parseResource } from "../http/addresses.ts";
import type { AppEnv, Env } from "../http/env.ts";
import { type Claims, readAccessToken } from "../services/auth/access-token.ts";
import { readKeyWorkspace } from "../services/auth/api-key.ts";
import { getBucket, limitRate } from "../services/auth/rate-limit.ts";
import { bearerToken } from "./bearer.ts";

/** How long a revoked credential can still work. */
export const TRUST_MS = 3_000;
const TRUSTED_TOKENS = 10_000;

interface Verdict {
  principal: Principal | undefined;
  /** Present for an access token, and absent for a key. */
  claims: Claims | undefined;
  /** When the credential itself expires. */
  endsAt: number;
  until: number;
}

// Settled values only: a pending promise must never be shared between requests.
const recent = new Map<string, Verdict>();

export const authenticate: MiddlewareHandler<AppEnv> = async (c, next) => {
  const refuse = (message: string, error?: string): Failure => {
    // RFC 9728 §5.1. This header is what makes a client start its sign-in.
    const origin = originOf(c);
    const path = parseResource(c, origin + c.req.path) ? new URL(c.req.url).pathname : "";
    const metadata = origin + OAUTH_PATHS.resourceMetadata + path;
    const challenge = `resource_metadata="${metadata}", scope="${SCOPES.join(" ")}"`;
    c.header("WWW-Authenticate", `Bearer ${error ? `error="${error}", ` : ""}${challenge}`);
    return new Failure("unauthorized", message);
  };

  const token = bearerToken(c.req.raw);
  if (!token) throw refuse("Sign in with OAuth, or send an API key in the header `Authorization: Bearer KEY`.");
  const hash = digest(token);
  // Even a lapsed verdict is enough to refuse on. Otherwise a whole flood would ask the gate each time that one lapsed.
  const lastKnown = lastHolderOf(hash);
  if (lastKnown) limitRate(c.env, lastKnown, c.req.path);
  const { principal, claims } = await judge(c.env, token, hash);
  if (!principal) {
    const message = "This key or token is unknown here, has expired or was revoked. Sign in again, or get a new key.";
    throw refuse(message, "invalid_token");
  }
  if (claims && !isFor(claims, originOf(c), c.req.path)) {
    throw refuse(`This token was issued for ${claims.aud}. Sign in again for this address.`, "invalid_token");
  }
  if (!lastKnown) limitRate(c.env, principal, c.req.path);
  c.set("principal", principal);
  await next();
};

/** What the gate says now. Asking also teaches it the credential, which then works while Postgres is down. */
export async function askGate(env: Env, workspaceId: string, handle: string): Promise<Principal | undefined> {
  return unwrap(await new Tenant(env, workspaceId).gate((gate) => gate.authenticate(workspaceId, handle)));
}

/** The same question, which also carries this Worker's count of requests there and the workspace's back. */
async function admit(env: Env, workspaceId: string, handle: string): Promise<Principal | undefined> {
  const allowance = getBucket(env, workspaceId);
  const taken = allowance?.report(Date.now()) ?? 0;
  const { verdict, left } = await new Tenant(env, workspaceId).gate((gate) =>
    gate.authenticateAndCharge(workspaceId, handle, taken),
  );
  if (left !== undefined) allowance?.lowerTo(left, Date.now());
  return unwrap(verdict);
}

/** Nobody once it has expired: an expired token never reaches the gate, so its last verdict is never replaced. */
function lastHolderOf(hash: string): Principal | undefined {
  const known = recent.get(hash);
  return known && Date.now() < known.endsAt ? known.principal : undefined;
}

async function judge(env: Env, token: string, hash: string): Promise<Pick<Verdict, "principal" | "claims">> {
  const askedAt = Date.now();
  const known = recent.get(hash);
  if (known && askedAt < known.until) return known;

  const keyWorkspace = readKeyWorkspace(env.DEJABUG_SECRET, token);
  const claims = keyWorkspace ? undefined : await readAccessToken(env.DEJABUG_SECRET, token);
  const workspaceId = keyWorkspace ?? claims?.workspace;
  if (!workspaceId) return { principal: undefined, claims };

  const whole = await admit(env, workspaceId, claims?.grant ?? hash);
  const allowed = claims?.scope.split(" ");
  const principal = whole && { ...whole, scopes: whole.scopes.filter((scope) => allowed?.includes(scope) ?? true) };
  const endsAt = claims ? claims.exp * 1_000 : (principal?.expiresAt ?? Number.POSITIVE_INFINITY);
  if (recent.size >= TRUSTED_TOKENS) recent.clear();
  recent.set(hash, { principal, claims, endsAt, until: Math.min(askedAt + TRUST_MS, endsAt) });
  return { principal, claims };
}

/** A relay's socket serves every MCP endpoint, so a token for any of them may open one. */
function isFor({ iss, aud }: Claims, origin: string, path: string): boolean {
  return iss === origin && (aud === origin || aud === origin + path || path === RELAY_PATH);
}

import type { MiddlewareHandler } from "hono";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { Failure, unwrap } from "../../core/failure.ts";
import type { Principal } from "../../core/principal.ts";
import type { AppEnv, Env } from "../env.ts";
import { hashKey, workspaceOfKey } from "./api-key.ts";
import { bearerToken } from "./bearer.ts";

/** How long a revoked key can still work. */
const TRUST_MS = 3_000;
const TRUSTED_KEYS = 10_000;

// Settled values only: a pending promise must never be shared between requests.
const trusted = new Map<string, { principal: Principal; until: number }>();

export const authenticate: MiddlewareHandler<AppEnv> = async (c, next) => {
  const key = bearerToken(c.req.raw);
  if (!key) throw new Failure("unauthorized", "Send an API key in the header `Authorization: Bearer KEY`.");
  const principal = await principalOf(c.env, key);
  if (!principal) {
    throw new Failure(
      "unauthorized",
      "This API key is unknown here, or was revoked. Ask the gateway's operator for a new one.",
    );
  }
  c.set("principal", principal);
  await next();
};

export async function principalOf(env: Env, key: string): Promise<Principal | undefined> {
  const hash = hashKey(key);
  const askedAt = Date.now();
  const recent = trusted.get(hash);
  if (recent && askedAt < recent.until) return recent.principal;

  const workspaceId = workspaceOfKey(env.DEJABUG_SECRET, key);
  if (!workspaceId) return undefined;
  const principal = unwrap(await new Tenant(env, workspaceId).gate((gate) => gate.authenticate(workspaceId, hash)));
  if (trusted.size >= TRUSTED_KEYS) trusted.clear();
  if (principal) trusted.set(hash, { principal, until: askedAt + TRUST_MS });
  return principal;
}

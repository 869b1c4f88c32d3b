import { callWithRetry } from "../../../../durable-objects/tenant.ts";
import type { Throttle } from "../../../../durable-objects/throttle/throttle.ts";
import { ACCOUNT_SCOPE, type Principal } from "../../../core/principal.ts";
import { type RateSettings, readRateLimit, TokenBucket } from "../../../core/rate-limit.ts";
import { clientAddress } from "../../http/client-address.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { Throttled } from "../../http/failures.ts";
import { seal } from "./seal.ts";

const MINUTE = 60;

/** Attempts and seconds. Those by address are generous, because a hosted client calls for all its users from a few. */
export const LIMITS = {
  page: [300, MINUTE],
  token: [600, MINUTE],
  register: [60, MINUTE],
  device: [30, MINUTE],
  document: [30, MINUTE],
  "sign-up": [20, 60 * MINUTE],
  "password-hash": [30, MINUTE],
  "password-from-address": [10, 15 * MINUTE],
  "password-from-anywhere": [30, 15 * MINUTE],
  "user-code": [10, 15 * MINUTE],
  "account-change": [120, MINUTE],
  assertion: [1, 15 * MINUTE],
} as const;

const MAX_BUCKETS = 10_000;

export type Limit = keyof typeof LIMITS;

/** Counts an attempt, or throws. Returns a function that refunds it, for limits that count only failures. */
export async function throttle(env: Env, limit: Limit, who: string): Promise<() => Promise<void>> {
  // An HMAC, so that no address is stored and no caller can choose their shard.
  const key = seal(env.DEJABUG_SECRET, "throttle", `${limit} ${who}`).slice(0, 32);
  const shard = (): DurableObjectStub<Throttle> => env.THROTTLE.getByName(key.slice(0, 1));
  const [attempts, seconds] = LIMITS[limit];
  const wait = await callWithRetry(1, () => shard().hit(key, attempts, seconds));
  if (wait > 0) throw new Throttled(wait);
  return () => callWithRetry(1, () => shard().refund(key));
}

export async function throttleAddress(c: Incoming, limit: Limit): Promise<void> {
  await throttle(c.env, limit, clientAddress(c));
}

const buckets = new Map<string, TokenBucket>();

/** This Worker's bucket for a workspace, or undefined with no limit. An evicted one gets its level from the gate again. */
export function getBucket(settings: RateSettings, workspaceId: string): TokenBucket | undefined {
  const known = buckets.get(workspaceId);
  const rate = readRateLimit(settings);
  if (rate === undefined) return undefined;
  if (known?.rate === rate) return known;
  if (buckets.size >= MAX_BUCKETS) buckets.clear();
  const bucket = new TokenBucket(rate, Date.now());
  buckets.set(workspaceId, bucket);
  return bucket;
}

/** Counts a request against its workspace, or throws. It asks no object and stores nothing. */
export function limitRate(settings: RateSettings, { workspace, scopes }: Principal, path: string): void {
  // The owner of a runaway key must be able to revoke it. Changes to an account have a throttle of their own.
  if (path.startsWith("/api/account/") && scopes.includes(ACCOUNT_SCOPE)) return;
  const bucket = getBucket(settings, workspace.id);
  const seconds = bucket?.take(Date.now());
  if (seconds) throw new Throttled(seconds, `This workspace is over its limit of ${bucket?.rate} requests a second.`);
}

/** Counts the rest of a JSON-RPC batch, which was counted as one request before its body was read. */
export function countBatch(settings: RateSettings, { workspace }: Principal, { length }: unknown[]): void {
  if (length > 1) getBucket(settings, workspace.id)?.takeMore(length - 1, Date.now());
}

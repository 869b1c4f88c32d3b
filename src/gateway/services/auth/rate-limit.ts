import { ACCOUNT_SCOPE, type Principal } from "../../../core/principal.ts";
import { type RateSettings, readRateLimit, TokenBucket } from "../../../core/rate-limit.ts";
import { Throttled } from "./throttle.ts";

const MAX_BUCKETS = 10_000;

const buckets = new Map<string, TokenBucket>();

/** This Worker's, or undefined with no limit. One that was dropped for room learns its level again from the gate. */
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

/** A JSON-RPC batch was counted as one request before its body was read. */
export function countBatch(settings: RateSettings, { workspace }: Principal, { length }: unknown[]): void {
  if (length > 1) getBucket(settings, workspace.id)?.takeMore(length - 1, Date.now());
}

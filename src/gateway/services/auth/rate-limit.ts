import { ACCOUNT_SCOPE, type Principal } from "../../../core/principal.ts";
import { type RateSettings, readRateLimit, TokenBucket } from "../../../core/rate-limit.ts";
import { Throttled } from "../../http/failures.ts";

const MAX_BUCKETS = 10_000;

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
export function countBatch(
  settings: RateSettings,
  { workspace }: Pick<Principal, "workspace">,
  { length }: unknown[],
): void {
  if (length > 1) getBucket(settings, workspace.id)?.takeMore(length - 1, Date.now());
}

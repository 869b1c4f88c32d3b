import { ACCOUNT_SCOPE, type Principal } from "../../core/principal.ts";
import { Allowance, type RateSettings, rateOf } from "../../core/rate-limit.ts";
import { Throttled } from "./throttle.ts";

const WORKSPACES = 10_000;

const allowances = new Map<string, Allowance>();

/** This Worker's, or undefined with no limit. One that was dropped for room learns its level again from the gate. */
export function allowanceOf(settings: RateSettings, workspaceId: string): Allowance | undefined {
  const known = allowances.get(workspaceId);
  const rate = rateOf(settings);
  if (rate === undefined) return undefined;
  if (known?.rate === rate) return known;
  if (allowances.size >= WORKSPACES) allowances.clear();
  const allowance = new Allowance(rate, Date.now());
  allowances.set(workspaceId, allowance);
  return allowance;
}

/** Counts a request against its workspace, or throws. It asks no object and stores nothing. */
export function limitRate(settings: RateSettings, { workspace, scopes }: Principal, path: string): void {
  // The owner of a runaway key must be able to revoke it. Changes to an account have a throttle of their own.
  if (path.startsWith("/api/account/") && scopes.includes(ACCOUNT_SCOPE)) return;
  const allowance = allowanceOf(settings, workspace.id);
  const seconds = allowance?.take(Date.now());
  if (seconds)
    throw new Throttled(seconds, `This workspace is over its limit of ${allowance?.rate} requests a second.`);
}

/** A JSON-RPC batch was counted as one request before its body was read. */
export function countBatch(settings: RateSettings, { workspace }: Principal, { length }: unknown[]): void {
  if (length > 1) allowanceOf(settings, workspace.id)?.takeMore(length - 1, Date.now());
}

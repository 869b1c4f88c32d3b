// What this Worker may store in each workspace without waiting for the gate, which grants that with each answer.

/** As long as a Worker trusts the gate's answer about a credential, which brings the next allowance. */
const ALLOWANCE_MS = 3_000;
const MAX_WORKSPACES = 10_000;

const allowances = new Map<string, { bytes: number; endsAt: number }>();

export function setAllowance(workspaceId: string, bytes: number): void {
  if (allowances.size >= MAX_WORKSPACES) allowances.clear();
  allowances.set(workspaceId, { bytes, endsAt: Date.now() + ALLOWANCE_MS });
}

/** False when there is not that much left. */
export function spendAllowance(workspaceId: string, bytes: number): boolean {
  const allowance = allowances.get(workspaceId);
  if (!allowance || allowance.bytes < bytes || Date.now() > allowance.endsAt) return false;
  allowance.bytes -= bytes;
  return true;
}

import type { Withdrawal, Withdrawn } from "../../../../durable-objects/memory/withdrawals.ts";
import { Tenant } from "../../../../durable-objects/tenant.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import type { Actor } from "../../../core/memory/events.ts";
import { recordAudit } from "../../../db/audit.ts";
import type { Env } from "../../http/env.ts";

const ACTIONS = { retracted: "fix_retracted", forgotten: "error_forgotten" } as const;

/** Retracts an error's fix or forgets the error, with a line in the audit trail. Gives what was there, if anything. */
export async function withdraw(
  env: Env,
  actor: Actor,
  error: ErrorKey,
  type: Withdrawal,
  fixAt?: number,
): Promise<Withdrawn | undefined> {
  const { workspaceId, projectId, by } = actor;
  const was = await new Tenant(env, workspaceId).memory(projectId, (memory) =>
    memory.withdraw(actor, error, type, fixAt),
  );
  if (!was) return undefined;
  const entry = { workspaceId, actor: by.email, action: ACTIONS[type], subject: projectId, detail: was.signature };
  // The event is the record. With Postgres down, a missing line in the trail must not report the change as undone.
  await recordAudit(env, entry).catch(() => {});
  return was;
}

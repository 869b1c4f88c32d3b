import { Tenant } from "../../../../durable-objects/tenant.ts";
import { OPERATOR } from "../../../core/accounts/audit.ts";
import { type LimitChanges, PERIODS, type Standing } from "../../../core/limits.ts";
import { recordAudit } from "../../../db/audit.ts";
import type { Env } from "../../http/env.ts";
import { workspaceIdOf } from "./named.ts";

/** For the operator. `name` is a team's slug or a user's address. With no changes, it only reads. */
export async function changeLimits(env: Env, name: string, changes: LimitChanges): Promise<Standing[]> {
  const workspaceId = await workspaceIdOf(env, name);
  const standings = await new Tenant(env, workspaceId).gate((gate) => gate.changeLimits(workspaceId, changes));
  const detail = PERIODS.flatMap((period) => (changes[period] ? [`${period} ${changes[period]}`] : [])).join(", ");
  if (detail) await recordAudit(env, { workspaceId, actor: OPERATOR, action: "limit_changed", subject: name, detail });
  return standings;
}

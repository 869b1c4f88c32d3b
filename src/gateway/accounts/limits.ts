import { Tenant } from "../../../durable-objects/tenant.ts";
import { OPERATOR } from "../../core/accounts/audit.ts";
import { Failure } from "../../core/failure.ts";
import { type LimitChanges, PERIODS, type Standing } from "../../core/limits.ts";
import { findUser, placesOf } from "../../db/accounts.ts";
import { recordAudit } from "../../db/audit.ts";
import { readRoster } from "../../db/teams.ts";
import type { Env } from "../env.ts";

/** For the operator. `name` is a team's slug or a user's address. With no changes, it only reads. */
export async function changeLimits(env: Env, name: string, changes: LimitChanges): Promise<Standing[]> {
  const workspaceId = await (name.includes("@") ? privateWorkspaceId(env, name) : teamId(env, name));
  const standings = await new Tenant(env, workspaceId).gate((gate) => gate.changeLimits(changes));
  const detail = PERIODS.flatMap((period) => (changes[period] ? [`${period} ${changes[period]}`] : [])).join(", ");
  if (detail) await recordAudit(env, { workspaceId, actor: OPERATOR, action: "limit_changed", subject: name, detail });
  return standings;
}

async function privateWorkspaceId(env: Env, email: string): Promise<string> {
  const user = await findUser(env, email);
  const place = user && (await placesOf(env, user.id)).find(({ kind }) => kind === "private");
  if (!place) throw new Failure("not_found", `There is no user ${email}. \`dejabug admin users\` lists them.`);
  return place.id;
}

async function teamId(env: Env, name: string): Promise<string> {
  const roster = await readRoster(env, name);
  if (roster) return roster.id;
  throw new Failure(
    "not_found",
    `There is no team ${name}. Name a team by its slug, or a private workspace by its user's address. \`dejabug admin users\` lists both.`,
  );
}

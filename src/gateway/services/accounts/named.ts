import { Failure } from "../../../core/failure.ts";
import { findUser, placesOf } from "../../../db/accounts.ts";
import { readRoster } from "../../../db/teams.ts";
import type { Env } from "../../http/env.ts";

/** For the operator, who names a team by its slug and a private workspace by its user's address. */
export function workspaceIdOf(env: Env, name: string): Promise<string> {
  return name.includes("@") ? privateWorkspaceId(env, name) : teamId(env, name);
}

export function noSuchUser(email: string): Failure {
  return new Failure("not_found", `There is no user ${email}. \`dejabug admin users\` lists them.`);
}

async function privateWorkspaceId(env: Env, email: string): Promise<string> {
  const user = await findUser(env, email);
  const place = user && (await placesOf(env, user.id)).find(({ kind }) => kind === "private");
  if (!place) throw noSuchUser(email);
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

import * as z from "zod";
import { type Account, type CurrentUser, loadAccount, storeNewKey, whoAmI } from "../client/account.ts";
import { findBoundWorkspace } from "../client/binding.ts";
import { type Config, editConfig, readConfig } from "../client/config.ts";
import { chosenOrigin, getCredentials } from "../client/gateway.ts";
import { callGateway } from "../client/http.ts";
import { loadLogin } from "../client/login.ts";
import { PRIVATE } from "../core/accounts/private.ts";
import { Failure, ignoreFailure, toResult } from "../core/failure.ts";
import type { Root } from "../relay/root.ts";

// A sign-in makes one key for each workspace. Either can end while the other still works.

const Workspaces = z.object({ workspaces: z.array(z.object({ name: z.string() })) });
const Keys = z.object({ keys: z.array(z.object({ id: z.string(), revoked_at: z.string().nullish() })) });

/** A checkout's key and its user. Fails with what to do about a key that does not work. */
export async function checkKey(root: Root | undefined): Promise<{ account: Account; self: CurrentUser }> {
  const checked = await toResult(async () => {
    const account = await loadAccount([root?.path, root?.repository]);
    const self = await whoAmI(account).catch((error: unknown) => Promise.reject(explainRefusedKey(error)));
    return { account, self };
  });
  if (checked.ok) return checked.value;

  const { code, message } = checked.error;
  const config = await readConfig();
  const team = findBoundWorkspace(config, [root?.path, root?.repository]);
  const mayHaveLeft = team !== PRIVATE && !process.env.DEJABUG_API_KEY && ["unauthorized", "not_found"].includes(code);
  const joined = mayHaveLeft ? await listWorkspaceNames(chosenOrigin(config)).catch(ignoreFailure) : undefined;
  throw joined && !joined.includes(team)
    ? new Failure("forbidden", describeLostTeam(team))
    : new Failure(code, message);
}

/** Adds the remedy to the gateway's refusal of a key. Any other error is returned as it is. */
export function explainRefusedKey(error: unknown): unknown {
  if (!(error instanceof Failure) || error.code !== "unauthorized") return error;
  const remedy = process.env.DEJABUG_API_KEY ? "It is the one in DEJABUG_API_KEY." : "Run `dejabug login`.";
  return new Failure(error.code, `The gateway refuses this machine's key. ${error.message} ${remedy}`);
}

export async function hasSignInEnded(origin: string): Promise<boolean> {
  if (!getCredentials(await readConfig(), origin).login) return false;
  const answer = await toResult(async () => whoAmI(await loadLogin(origin)));
  return !answer.ok && answer.error.code === "unauthorized";
}

/** Makes a new key for each that is refused, and forgets those of teams that the user has left. Returns what to say. */
export async function replaceRefusedKeys(origin: string, config: Config): Promise<string[]> {
  const [joined, revoked] = await Promise.all([listWorkspaceNames(origin), listRevokedKeys(origin)]);
  const keys = new Map([[PRIVATE, config.api_key], ...Object.entries(config.team_keys ?? {})]);
  const bound = Object.values(config.checkouts ?? {}).flatMap((each) =>
    each.gateway === origin ? each.workspace : [],
  );
  const lines: string[] = [];
  for (const workspace of new Set([...keys.keys(), ...bound])) {
    const token = keys.get(workspace);
    if (!joined.includes(workspace)) {
      if (token) await editConfig(() => [[["team_keys", workspace], undefined]]);
      if (bound.includes(workspace)) lines.push(describeLostTeam(workspace));
    } else if (token && (await isRefused(origin, token, revoked))) {
      await storeNewKey(origin, workspace);
      lines.push(`The key for the ${workspace} workspace no longer worked, and is replaced. Restart any relay.`);
    }
  }
  return lines;
}

/** The gateway still accepts a key for a few seconds after it is revoked, so its list of keys is read too. */
async function isRefused(origin: string, token: string, revoked: string[]): Promise<boolean> {
  const answer = await toResult(() => whoAmI({ origin, token }));
  if (answer.ok) return revoked.includes(answer.value.credential);
  if (answer.error.code === "unauthorized") return true;
  throw new Failure(answer.error.code, answer.error.message);
}

async function listRevokedKeys(origin: string): Promise<string[]> {
  const { keys } = await callGateway(await loadLogin(origin), "/api/account/keys", Keys);
  return keys.flatMap(({ id, revoked_at }) => (revoked_at ? id : []));
}

async function listWorkspaceNames(origin: string): Promise<string[]> {
  const { workspaces } = await callGateway(await loadLogin(origin), "/api/account/workspaces", Workspaces);
  return workspaces.map(({ name }) => name);
}

function describeLostTeam(team: string): string {
  const remedy = "Ask for an invitation, or run `dejabug workspace use private` in each checkout that is bound to it.";
  return `You are no longer in the team ${team}, or it has been deleted. ${remedy}`;
}

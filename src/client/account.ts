import { hostname } from "node:os";
import * as z from "zod/mini";
import { PRIVATE } from "../core/accounts/private.ts";
import { Failure } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import { type CheckoutFolders, findBoundWorkspace } from "./binding.ts";
import { type Config, editConfig, readConfig } from "./config.ts";
import { chosenOrigin, type Gateway, getCredentials } from "./gateway.ts";
import { callGateway, send, toFailure } from "./http.ts";

const Version = z.object({ name: z.literal("dejabug"), version: z.string() });

export interface Account extends Gateway {
  /** The workspace that the key must belong to. Undefined for DEJABUG_API_KEY, whose own workspace is used. */
  workspace: string | undefined;
}

const CurrentUser = z.object({
  email: z.string(),
  workspace: z.string(),
  role: z.string(),
  scopes: z.array(z.string()),
  credential: z.string(),
  expires_at: z.nullable(z.string()),
});
export type CurrentUser = z.infer<typeof CurrentUser>;

export function whoAmI(gateway: Gateway): Promise<CurrentUser> {
  return callGateway(gateway, "/api/me", CurrentUser);
}

/** The key for a checkout. */
export async function loadAccount(folders: CheckoutFolders): Promise<Account> {
  const config = await readConfig();
  const origin = chosenOrigin(config);
  const fromEnvironment = process.env.DEJABUG_API_KEY?.trim();
  if (fromEnvironment) return { origin, token: validateKey(fromEnvironment), workspace: undefined };

  const workspace = findBoundWorkspace(config, folders);
  const key =
    storedKey(config, workspace) ?? (getCredentials(config, origin).login && (await storeNewKey(origin, workspace)));
  if (key) return { origin, token: validateKey(key), workspace };
  const remedy = "Run `dejabug login`, or set DEJABUG_API_KEY.";
  throw new Failure("unauthorized", `There is no API key for ${origin}. ${remedy}`);
}

export function storedKey(config: Config, workspace: string): string | undefined {
  const { api_key, team_keys = {}, login } = getCredentials(config, chosenOrigin(config));
  if (workspace === PRIVATE || !login) return api_key?.trim() || undefined;
  return Object.hasOwn(team_keys, workspace) ? team_keys[workspace] : undefined;
}

/**
 * Creates and stores an API key that is revoked with the login. Relays and hooks use keys, since refreshing tokens
 * could race.
 */
export async function storeNewKey(origin: string, workspace: string): Promise<string> {
  const request = { workspace, name: `dejabug on ${hostname()}`, ends_with_login: true };
  const made = z.object({ api_key: z.string() });
  const { loadLogin } = await import("./login.ts");
  const { api_key } = await callGateway(await loadLogin(origin), "/api/account/keys", made, request);
  await editConfig(() => [[workspace === PRIVATE ? ["api_key"] : ["team_keys", workspace], api_key]]);
  return api_key;
}

export function validateKey(key: string): string {
  if (/^[!-~]+$/.test(key)) return key;
  throw new Failure("unauthorized", "The API key is empty, or holds a space or a stray character. Copy it again.");
}

/** Fails unless it is a gateway that answers at this address. */
export async function fetchGatewayVersion(origin: string): Promise<string> {
  const answer = await send({ origin }, "/version", {}, undefined);
  const version = parseJson(Version, answer.body)?.version;
  if (version === undefined) throw toFailure(origin, answer);
  return version;
}

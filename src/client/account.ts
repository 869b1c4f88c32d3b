import { hostname } from "node:os";
import * as z from "zod/mini";
import { PRIVATE } from "../core/accounts/private.ts";
import { Failure } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import { type Binding, type CheckoutFolders, findBinding, storedKey } from "./binding.ts";
import { editConfig, readConfig, readKeyWorkspaceId } from "./config.ts";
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

  const binding = findBinding(config, origin, folders);
  const workspace = binding?.workspace ?? PRIVATE;
  const key =
    storedKey(config, workspace) ?? (getCredentials(config, origin).login && (await storeNewKey(origin, workspace)));
  const remedy = "Run `dejabug login`, or set DEJABUG_API_KEY.";
  if (!key) throw new Failure("unauthorized", `There is no API key for ${origin}. ${remedy}`);

  const account = { origin, token: validateKey(key), workspace };
  if (binding) await requireSameTeam(binding, account);
  return account;
}

/** The name that a checkout was bound to may now be another team's, whose key must not be used there. */
async function requireSameTeam({ workspace, team_id }: Binding, gateway: Gateway): Promise<void> {
  if (!team_id || team_id === readKeyWorkspaceId(gateway.token)) return;
  // A key for a workspace of another name is refused wherever it is used.
  if ((await whoAmI(gateway)).workspace !== workspace) return;
  throw new Failure(
    "forbidden",
    `This checkout is bound to a team ${workspace} that has been deleted. Another team has that name now, and nothing was sent to it. Run \`dejabug workspace use NAME\` here to choose its workspace.`,
  );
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
  const path = workspace === PRIVATE ? ["api_key"] : ["team_keys", workspace];
  await editConfig(() => [[path, api_key]]);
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

import { fetchGatewayVersion, whoAmI } from "../../client/account.ts";
import { configPath, editConfig, readConfig } from "../../client/config.ts";
import { getCredentials, storedOrigin } from "../../client/gateway.ts";
import { Failure } from "../../core/failure.ts";
import { PRIVATE } from "../../core/principal.ts";
import type { Root } from "../../relay/root.ts";
import { fetchSignedInUser, type LoginOptions, login, type PrintLine } from "../commands/login.ts";
import { howToHost } from "../installation.ts";
import { oneLine } from "../terminal.ts";

/** Stores the gateway's address and a key in our config, the only place where a server started by a client looks. */
export async function signIn(
  origin: string,
  options: LoginOptions,
  root: Root | undefined,
  say: PrintLine,
): Promise<void> {
  await fetchGatewayVersion(origin).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    const remedy = `Give setup your gateway's address, or start one with ${howToHost()}.`;
    throw new Failure(error.code, `${error.message} ${remedy}`);
  });

  const config = await readConfig();
  const fromEnvironment = process.env.DEJABUG_API_KEY?.trim() || undefined;
  const current = options.force || options.key !== undefined ? undefined : await fetchSignedInUser(config);
  if (current && storedOrigin(config) === origin) {
    say(`Signed in to ${origin} as ${oneLine(current.email)}.`);
    if (fromEnvironment && fromEnvironment !== config.api_key)
      say("Clients that do not inherit DEJABUG_API_KEY will use that sign-in. Add --force to store the key instead.");
    return;
  }

  // With no key, `login` refuses to replace a sign-in to another gateway.
  const key = options.key ?? (current ? undefined : fromEnvironment);
  await login(origin, { ...options, key }, say);
  if (key === undefined) return;
  if (options.key === undefined)
    say(`Clients do not inherit this shell's DEJABUG_API_KEY, so it is now also stored in ${configPath()}.`);
  if (root) await bindToTeamOfKey(origin, root, say);
}

/** A team's key works only in a checkout that is bound to the team, so this binds the checkout that setup runs in. */
async function bindToTeamOfKey(origin: string, root: Root, say: PrintLine): Promise<void> {
  const config = await readConfig();
  const { workspace } = await whoAmI({ origin, token: getCredentials(config, origin).api_key ?? "" });
  if (workspace === PRIVATE || config.checkouts?.[root.path]?.gateway === origin) return;
  await editConfig(() => [[["checkouts", root.path], { gateway: origin, workspace }]]);
  say(oneLine(`That is a key of ${workspace}, so ${root.path} now shares its errors and fixes with that team.`));
}

import { text as readText } from "node:stream/consumers";
import { type CurrentUser, storeNewKey, validateKey, whoAmI } from "../../client/account.ts";
import { type Config, editConfig, FORGET_CREDENTIALS, readConfig, storeCredential } from "../../client/config.ts";
import { configPath } from "../../client/config-path.ts";
import { chosenOrigin, parseGatewayOrigin, storedOrigin } from "../../client/gateway.ts";
import {
  awaitApproval,
  callAccount,
  loadLogin,
  openInBrowser,
  parseWebAddress,
  requestDeviceCode,
  revokeLogin,
} from "../../client/login.ts";
import { AccountDeletion } from "../../core/accounts/deletion.ts";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { PRIVATE } from "../../core/principal.ts";
import { type Confirmable, DeletionStep, deleteAccount } from "../deleting.ts";
import { replaceRefusedKeys } from "../stored-keys.ts";
import { applyStyle, oneLine } from "../terminal.ts";

export interface LoginOptions {
  key?: string;
  force?: boolean;
  browser: boolean;
}

export type PrintLine = (line: string) => void;

export async function login(
  address: string | undefined,
  { key, force, browser }: LoginOptions,
  say: PrintLine = console.log,
): Promise<void> {
  const before = await readConfig();
  const origin = address ? parseGatewayOrigin(address) : chosenOrigin(before);

  const current = force || key !== undefined ? undefined : await resumeSignIn(before, say);
  if (current) {
    const sentence = `You are signed in to ${storedOrigin(before)} as ${oneLine(current.email)}.`;
    if (storedOrigin(before) !== origin) throw new Failure("refused", `${sentence} Add --force to move to ${origin}.`);
    say(`${sentence} Add --force to sign in again.`);
    return warnOfEnvironmentKey(say);
  }

  const self = await (key === undefined ? loginWithBrowser(origin, browser, say) : loginWithKey(origin, key, before));
  await revokeAtGateway(before);
  say(`${applyStyle("green", "Signed in")} to ${origin} as ${oneLine(self.email)}. It is kept in ${configPath()}.`);
  const team = self.workspace === PRIVATE ? "TEAM" : oneLine(self.workspace);
  say(`Each checkout is private until you run \`dejabug workspace use ${team}\` in it.`);
  if (chosenOrigin({ api_base: origin }) !== origin)
    say("DEJABUG_API_BASE names another gateway, and wins while it is set.");
  warnOfEnvironmentKey(say);
}

export async function logout(): Promise<void> {
  const before = await readConfig();
  if (before.login || before.api_key) {
    await editConfig(() => FORGET_CREDENTIALS);
    await revokeAtGateway(before);
    console.log(before.login ? "Signed out." : "The stored key is removed. It works elsewhere until it is revoked.");
  } else {
    console.log("You were not signed in.");
  }
  warnOfEnvironmentKey(console.log);
}

async function loginWithBrowser(origin: string, opens: boolean, say: PrintLine): Promise<CurrentUser> {
  // An empty edit tests that the config is writable, before the user is asked to approve.
  await editConfig(() => []);
  const request = await requestDeviceCode(origin);
  const page = parseWebAddress(request.verification_uri_complete);
  say(`Open ${page.href}\nand check that it shows ${applyStyle("bold", oneLine(request.user_code))}. Waiting…`);
  if (opens) openInBrowser(page);
  await storeCredential(origin, "login", await awaitApproval(origin, request));
  return whoAmI({ origin, token: await storeNewKey(origin, PRIVATE) });
}

async function loginWithKey(origin: string, given: string, config: Config): Promise<CurrentUser> {
  const { login, api_key, team_keys = {} } = config;
  const token = validateKey((given === "-" ? await readText(process.stdin) : given).trim());
  if (login && [api_key, ...Object.values(team_keys)].includes(token)) {
    const remedy = "`dejabug key create` makes one that lasts.";
    throw new Failure("refused", `That key ends with the sign-in that it would replace. ${remedy}`);
  }
  const self = await whoAmI({ origin, token });
  await storeCredential(origin, "api_key", token);
  return self;
}

/** Replaces the sign-in's keys that no longer work. Undefined when nothing is stored, or the gateway has ended it. */
export async function resumeSignIn(config: Config, say: PrintLine): Promise<CurrentUser | undefined> {
  try {
    const origin = storedOrigin(config);
    if (config.login) {
      const self = await whoAmI(await loadLogin(origin));
      for (const line of await replaceRefusedKeys(origin, config)) say(oneLine(line));
      return self;
    }
    return config.api_key ? await whoAmI({ origin, token: validateKey(config.api_key) }) : undefined;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (error.code === "unauthorized") return undefined;
    throw new Failure(error.code, `${error.message} To replace the sign-in that is stored for it, add --force.`);
  }
}

async function revokeAtGateway({ login, api_base }: Config): Promise<void> {
  if (!login || !api_base) return;
  await revokeLogin(parseGatewayOrigin(api_base), login).catch((error: unknown) => {
    const problem = oneLine(getErrorMessage(error));
    console.error(`The old sign-in is gone from here, but not revoked. ${problem} Disconnect it at ${api_base}.`);
  });
}

function warnOfEnvironmentKey(say: PrintLine): void {
  if (process.env.DEJABUG_API_KEY) say("DEJABUG_API_KEY is set, and wins over whatever is stored.");
}

export async function deleteOwnAccount(options: Confirmable): Promise<void> {
  const plan = await callAccount("/deletion", AccountDeletion);
  await deleteAccount(plan, options, () => callAccount("/deletion", DeletionStep, { confirm: plan.email }));
  await editConfig(() => FORGET_CREDENTIALS);
}

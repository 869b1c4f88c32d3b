import { stat } from "node:fs/promises";
import { fetchGatewayVersion, loadAccount, validateKey, whoAmI } from "../../client/account.ts";
import { type Config, configPath, readConfig } from "../../client/config.ts";
import { chosenOrigin, getCredentials } from "../../client/gateway.ts";
import { howToUpdate, isOlder } from "../../client/update-notice.ts";
import { Failure, toResult } from "../../core/failure.ts";
import { VERSION } from "../../core/version.ts";
import type { Root } from "../../relay/root.ts";
import { quoteForShell } from "../installation.ts";
import { shortPath } from "../setup/result.ts";
import { asFault, type Finding, fault, ok, suggestCommand, warning } from "./finding.ts";

/** Checks Dejabug's config, the gateway that it names, and the key. */
export async function checkAccount(root: Root | undefined): Promise<Finding[]> {
  const checks = async (): Promise<Finding[]> => {
    const config = await readConfig();
    const origin = chosenOrigin(config);
    const gateway = await checkGateway(origin);
    const shadowed = gateway.answers ? await checkShadowedKey(config, origin) : [];
    return [...gateway.findings, ...(await checkKey(config, origin, root, gateway.answers)), ...shadowed];
  };
  return [
    ...(await checkPermissions()),
    ...(await checks().catch(asFault("Config", "Mend that, and run this again."))),
  ];
}

async function checkPermissions(): Promise<Finding[]> {
  const path = configPath();
  const stats = await stat(path).catch(() => undefined);
  // Windows has access lists instead, and a profile is private by default.
  if (!stats || process.platform === "win32") return [];
  if ((stats.mode & 0o077) === 0) return [ok("Config", `${shortPath(path)} is private.`)];
  const mode = (stats.mode & 0o777).toString(8);
  return [
    fault(
      "Config",
      `${shortPath(path)} is open to other users (mode ${mode}).`,
      `Run \`chmod 600 ${quoteForShell(path)}\`.`,
    ),
  ];
}

async function checkGateway(origin: string): Promise<{ answers: boolean; findings: Finding[] }> {
  const answer = await toResult(() => fetchGatewayVersion(origin));
  if (!answer.ok) {
    const remedy = `Check that it runs, and that no proxy or VPN is in the way. For another gateway: ${suggestCommand("setup URL --force")}`;
    return { answers: false, findings: [fault("Gateway", answer.error.message, remedy)] };
  }
  const version = answer.value;
  const command = isOlder(VERSION, version)
    ? fault("Dejabug", `${VERSION} is older than the gateway.`, howToUpdate(origin))
    : ok("Dejabug", VERSION);
  return { answers: true, findings: [ok("Gateway", `${origin} runs ${version}.`), command] };
}

async function checkKey(config: Config, origin: string, root: Root | undefined, canTest: boolean): Promise<Finding[]> {
  const stored = getCredentials(config, origin);
  const isInEnvironment = Boolean(process.env.DEJABUG_API_KEY?.trim());
  const isStored = Boolean(stored.api_key || stored.login);
  if (!isInEnvironment && !isStored)
    return [fault("Key", `There is none for ${origin}.`, suggestCommand(`login ${origin}`))];

  const source = isInEnvironment ? "DEJABUG_API_KEY" : shortPath(configPath());
  const unstored = isStored
    ? []
    : [warning("Key", "None is stored, and a client may not inherit this shell's.", suggestCommand(`setup ${origin}`))];
  if (!canTest)
    return [warning("Key", `The one from ${source} could not be tested.`, "Mend the gateway first."), ...unstored];

  try {
    const account = await loadAccount([root?.path, root?.repository]);
    const { email, workspace } = await whoAmI(account);
    const key = ok("Key", `The one from ${source} works, for ${email} in the ${workspace} workspace.`);
    if (!root || (account.workspace ?? workspace) === workspace) return [key, ...unstored];
    const mismatch = `This checkout is in the ${account.workspace} workspace, and the key is not.`;
    return [key, fault("Key", mismatch, suggestCommand(`workspace use ${workspace}`))];
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const remedy = isInEnvironment
      ? "Set it to a key that works, or unset it."
      : suggestCommand(`login ${origin} --force`);
    return [
      fault(
        "Key",
        `The one from ${source} does not work. ${error.message}`,
        error.retryable ? "Try again shortly." : remedy,
      ),
    ];
  }
}

/** DEJABUG_API_KEY wins in this shell, but a client that does not inherit it uses the stored key. */
async function checkShadowedKey(config: Config, origin: string): Promise<Finding[]> {
  const token = getCredentials(config, origin).api_key?.trim();
  if (!token || !process.env.DEJABUG_API_KEY?.trim()) return [];
  const answer = await toResult(() => whoAmI({ origin, token: validateKey(token) }));
  if (answer.ok) return [];
  return [
    fault(
      "Key",
      `The stored one, which clients use, does not work. ${answer.error.message}`,
      suggestCommand("login --force"),
    ),
  ];
}

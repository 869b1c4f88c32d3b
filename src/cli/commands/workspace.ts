import * as z from "zod";
import { storeNewKey, whoAmI } from "../../client/account.ts";
import { bindCheckout, storedKey } from "../../client/binding.ts";
import { readConfig } from "../../client/config.ts";
import { chosenOrigin, getCredentials } from "../../client/gateway.ts";
import { callAccount } from "../../client/login.ts";
import { Failure } from "../../core/failure.ts";
import { PRIVATE } from "../../core/principal.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { quoteForShell } from "../installation.ts";
import { canAsk } from "../setup/ask.ts";
import { type Format, formatTable, oneLine, print } from "../terminal.ts";
import { type Offer, type OfferResult, offerPrivateMemory } from "../transfer/bring.ts";
import { formatCounts } from "../transfer/progress.ts";

const Workspaces = z.object({ workspaces: z.array(z.object({ name: z.string(), role: z.string() })) });

export async function list(options: Format): Promise<void> {
  const answer = await callAccount("/workspaces", Workspaces);
  print(options, answer, formatTable(answer.workspaces));
}

type UseOptions = Format & { root?: string; yes?: boolean };

export async function use(name: string, options: UseOptions): Promise<void> {
  const workspace = name.trim().toLowerCase();
  const root = await openRoot(options.root || undefined);
  const gateway = chosenOrigin(await readConfig());
  // Making a checkout private must work offline, and signed out.
  const token = workspace === PRIVATE ? undefined : await ensureKey(workspace);
  const folder = await bindCheckout(root, { gateway, workspace });

  const reach = workspace === PRIVATE ? "is private" : `shares its errors and fixes with ${workspace}`;
  const caveat = process.env.DEJABUG_API_KEY ? " DEJABUG_API_KEY is set, and wins over this." : "";
  const prose = oneLine(`${folder} ${reach}. Restart its relay, if one runs.${caveat}`);
  if (!options.json) console.log(prose);
  const { lines, ...memory } = token
    ? await offerMemory({ origin: gateway, token, workspace }, root, options)
    : { lines: [] };
  if (options.json || lines.length > 0)
    print(options, { root: folder, workspace, ...memory }, lines.map(oneLine).join("\n"));
}

/** The checkout is bound by now, and stays so whatever happens here. */
async function offerMemory(team: Offer["team"], root: Root, options: UseOptions): Promise<OfferResult> {
  const { yes = false } = options;
  const where = options.root ? ["--root", quoteForShell(root.path)] : [];
  const command = ["dejabug workspace use", team.workspace, ...where, "--yes"].join(" ");
  try {
    const result = await offerPrivateMemory({ team, repository: await describeRepository(root), command, yes });
    if (result.brought && formatCounts(result.brought.invalid)) process.exitCode = 1;
    return result;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(oneLine(`This project's private memory was not brought. ${error.message} To try again: ${command}`));
    if (yes || canAsk()) process.exitCode = 1;
    return { lines: [] };
  }
}

async function ensureKey(workspace: string): Promise<string> {
  const config = await readConfig();
  const origin = chosenOrigin(config);
  const token = storedKey(config, workspace);
  const isLoggedIn = getCredentials(config, origin).login !== undefined;
  const ignoreStaleKey = (error: unknown): undefined => {
    // A key from before the user left this team and came back.
    if (!(isLoggedIn && error instanceof Failure && error.code === "unauthorized")) throw error;
  };
  const self = token ? await whoAmI({ origin, token }).catch(ignoreStaleKey) : undefined;
  return token && self?.workspace === workspace ? token : storeNewKey(origin, workspace);
}

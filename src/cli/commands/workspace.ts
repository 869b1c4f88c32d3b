import * as z from "zod";
import { storedKey, storeNewKey, whoAmI } from "../../client/account.ts";
import { editConfig, readConfig } from "../../client/config.ts";
import { chosenOrigin, getCredentials } from "../../client/gateway.ts";
import { callAccount } from "../../client/login.ts";
import { Failure } from "../../core/failure.ts";
import { PRIVATE } from "../../core/principal.ts";
import { openRoot } from "../../relay/root.ts";
import { type Format, formatTable, oneLine, print } from "../terminal.ts";

const Workspaces = z.object({ workspaces: z.array(z.object({ name: z.string(), role: z.string() })) });

export async function list(options: Format): Promise<void> {
  const answer = await callAccount("/workspaces", Workspaces);
  print(options, answer, formatTable(answer.workspaces));
}

export async function use(name: string, options: Format & { root?: string }): Promise<void> {
  const workspace = name.trim().toLowerCase();
  const root = await openRoot(options.root || undefined);
  const gateway = chosenOrigin(await readConfig());
  // Making a checkout private must work offline, and signed out.
  if (workspace !== PRIVATE) await ensureKey(workspace);
  await editConfig(() => [[["checkouts", root.path], { gateway, workspace }]]);

  const reach = workspace === PRIVATE ? "is private" : `shares its errors and fixes with ${workspace}`;
  const caveat = process.env.DEJABUG_API_KEY ? " DEJABUG_API_KEY is set, and wins over this." : "";
  const prose = oneLine(`${root.path} ${reach}. Restart its relay, if one runs.${caveat}`);
  print(options, { root: root.path, workspace }, prose);
}

async function ensureKey(workspace: string): Promise<void> {
  const config = await readConfig();
  const origin = chosenOrigin(config);
  const token = storedKey(config, workspace);
  const isLoggedIn = getCredentials(config, origin).login !== undefined;
  const ignoreStaleKey = (error: unknown): undefined => {
    // A key from before the user left this team and came back.
    if (!(isLoggedIn && error instanceof Failure && error.code === "unauthorized")) throw error;
  };
  const self = token ? await whoAmI({ origin, token }).catch(ignoreStaleKey) : undefined;
  if (self?.workspace !== workspace) await storeNewKey(origin, workspace);
}

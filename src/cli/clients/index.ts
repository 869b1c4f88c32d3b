import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { Failure } from "../../core/failure.ts";
import { claudeCode } from "./claude-code.ts";
import { claudeDesktop } from "./claude-desktop.ts";
import { type Client, getSystemFolders } from "./client.ts";
import { cline } from "./cline.ts";
import { codex } from "./codex.ts";
import { cursor } from "./cursor.ts";
import { geminiCli } from "./gemini-cli.ts";
import { vscode } from "./vscode.ts";
import { windsurf } from "./windsurf.ts";
import { zed } from "./zed.ts";

export const CLIENTS: Client[] = [claudeCode, claudeDesktop, cursor, windsurf, zed, geminiCli, cline, vscode, codex];

export interface ClientChoice {
  client?: string[];
  all?: boolean;
}

/** The named clients, or all, or else those found on this machine. */
export function selectClients({ client: ids, all }: ClientChoice): Client[] {
  if (!ids) return all ? CLIENTS : CLIENTS.filter(isClientInstalled);
  const known = CLIENTS.map(({ id }) => id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown === undefined) return CLIENTS.filter(({ id }) => ids.includes(id));
  throw new Failure("invalid_argument", `There is no client "${unknown}". Choose from ${known.join(", ")}.`);
}

export function isClientInstalled(client: Client): boolean {
  return filesInUse(client).length > 0;
}

export function configFiles(client: Client): string[] {
  return isClientInstalled(client) ? filesInUse(client) : [client.places(getSystemFolders())[0].file];
}

function filesInUse(client: Client): string[] {
  const places = client.places(getSystemFolders());
  return places.filter(({ file, signs = [dirname(file)] }) => signs.some(existsSync)).map(({ file }) => file);
}

import { readConfig } from "../../client/config.ts";
import { ignoreFailure, toResult } from "../../core/failure.ts";
import { openRoot } from "../../relay/root.ts";
import { claudeCode } from "../clients/claude-code.ts";
import type { Client } from "../clients/client.ts";
import { cursor } from "../clients/cursor.ts";
import { CLIENTS, type ClientChoice, configFiles, isClientInstalled, selectClients } from "../clients/index.ts";
import { readUserFile } from "../edits/edit-file.ts";
import { selfCommand } from "../installation.ts";
import { addEntries, isRemote, readEntry, removeEntries, upsertEntry } from "../setup/entries.ts";
import { removeRule, removeSkills, skillFiles } from "../setup/guidance.ts";
import { removeHook } from "../setup/hook.ts";
import { backupsNote, describeResult, hasFailed, restartNote, type SetupResult, shortPath } from "../setup/result.ts";
import { type Format, formatTable, print } from "../terminal.ts";

interface Options extends ClientChoice, Format {
  dryRun?: boolean;
}

export async function install(options: Options & { list?: boolean; remove?: boolean }): Promise<void> {
  if (options.list) return list(options);
  if (options.remove) return uninstall(options);

  const changes = await addEntries(selectClients(options), options.dryRun);
  const hasKey = (await readConfig().catch(ignoreFailure))?.api_key;
  const signIn = hasKey ? [] : [`No key is stored yet. Run \`${selfCommand()} login URL\`.`];
  if (changes.length === 0) process.exitCode = 1;
  report(options, changes, changes.length > 0 ? [...restartNote(changes), ...signIn] : [], noClientsNote());
}

export async function uninstall(options: Options): Promise<void> {
  const { client: named, dryRun } = options;
  const clients = selectClients({ client: named, all: true });
  const root = named ? undefined : await openRoot(undefined).catch(ignoreFailure);
  // Several clients read one skills folder.
  const stillRead = skillFiles(CLIENTS.filter((client) => !clients.includes(client) && isClientInstalled(client)));
  const skills = skillFiles(clients).filter((path) => !stillRead.includes(path));

  const entries = await removeEntries(clients, dryRun);
  const changes = [
    ...entries,
    ...(clients.includes(claudeCode) ? [await removeHook(dryRun)] : []),
    ...(await removeSkills(skills, dryRun)),
    ...(root ? await removeRule(root, dryRun) : []),
  ].filter(({ status }) => status !== "unchanged");
  const remains = `Your sign-in and grants stay, and so does the rule in other projects. \`${selfCommand()} logout\` removes the key.`;
  report(options, changes, [...restartNote(entries), ...(named ? [] : [remains])], "There was nothing to remove.");
}

export function noClientsNote(): string {
  const ids = CLIENTS.map(({ id }) => id).join(", ");
  return `No client was found. Name one with --client (${ids}), or give this to any other:\n${upsertEntry(cursor, "").trim()}`;
}

function report(options: Options, changes: SetupResult[], notes: string[], ifNone: string): void {
  const { dryRun = false } = options;
  if (changes.some(hasFailed)) process.exitCode = 1;
  const closing = dryRun ? ["Dry run: nothing was written."] : [...backupsNote(changes), ...notes];
  const lines =
    changes.length > 0 ? [...changes.map((each) => describeResult(each, dryRun)), "", ...closing] : [ifNone];
  print(options, { ok: !process.exitCode, dry_run: dryRun, changes }, lines.join("\n").trimEnd());
}

async function list(options: Options): Promise<void> {
  const rows = selectClients({ client: options.client, all: true }).flatMap((client) =>
    configFiles(client).map(async (path) => {
      const found = isClientInstalled(client);
      return { id: client.id, name: client.name, found, entry: await readEntryState(client, path), path };
    }),
  );
  const clients = await Promise.all(rows);
  const readable = clients.map((row) => ({ ...row, found: row.found ? "yes" : "no", path: shortPath(row.path) }));
  print(options, { clients }, formatTable(readable));
}

async function readEntryState(client: Client, path: string): Promise<string> {
  const state = await toResult(async () => {
    const { text } = await readUserFile(path);
    const entry = readEntry(client, text);
    if (!entry) return "none";
    if (isRemote(entry)) return "remote";
    return upsertEntry(client, text) === text ? "installed" : "different";
  });
  return state.ok ? state.value : "unreadable";
}

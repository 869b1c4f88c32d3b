import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Edit } from "../../client/jsonc-edit.ts";
import { type Client, getSystemFolders } from "../clients/client.ts";
import { configFiles } from "../clients/index.ts";
import { addToFile, readUserFile, removeFromFile } from "../edits/edit-file.ts";
import { readAs } from "../edits/formats.ts";
import { buildLaunch, type Launch } from "./launch.ts";
import { type SetupResult, toChangeResult, tryChanges } from "./result.ts";

// The `dejabug` entry in each client's config.

const NAME = "dejabug";

const launchFields = { args: z.array(z.string()).optional(), env: z.record(z.string(), z.unknown()).nullish() };
const Entry = z.looseObject({
  // Older Zed configs nest path, args and env under `command`.
  command: z.union([z.string(), z.object({ path: z.string(), ...launchFields })]).optional(),
  ...launchFields,
});
export type Entry = z.infer<typeof Entry>;

const Servers = z.object({ [NAME]: Entry.optional() }).optional();
const Projects = z.object({ projects: z.record(z.string(), z.object({ mcpServers: Servers }).catch({})).catch({}) });

const REMOTE = "Its dejabug entry is a URL that you added, and stays.";

export function addEntries(clients: Client[], dryRun?: boolean): Promise<SetupResult[]> {
  const changes = clients.flatMap((client) =>
    configFiles(client).map((path) => ({ client, what: client.name, path, paste: upsertEntry(client, "").trim() })),
  );
  return tryChanges(changes, async ({ client, path }) => {
    const entry = readEntry(client, (await readUserFile(path)).text);
    if (entry && isRemote(entry))
      return { status: "skipped", note: `${REMOTE} To use the local server instead, remove it and run this again.` };
    const add = (text: string): string => requireReadable(client, upsertEntry(client, text));
    const { format, section } = client;
    const edited = await addToFile({ path, dryRun }, add, (text) => format.emptyContainers(text, [section]));
    return toChangeResult(edited, entry ? "updated" : "added");
  });
}

export function removeEntries(clients: Client[], dryRun?: boolean): Promise<SetupResult[]> {
  const changes = clients.flatMap((client) =>
    client.places(getSystemFolders()).map(({ file }) => ({ client, what: client.name, path: file })),
  );
  return tryChanges(changes, async ({ client, path }) => {
    const { text } = await readUserFile(path);
    // A file that does not mention us is not parsed, so a syntax error in it is not reported.
    if (!text.includes("dejabug")) return { status: "unchanged" };
    const entry = readEntry(client, text);
    const edited = await removeFromFile({ path, dryRun }, (current) => deleteEntries(client, current));
    if (!entry || !isRemote(entry)) return toChangeResult(edited, "removed");
    return { status: edited.changed ? "removed" : "skipped", backup: edited.backup, note: REMOTE };
  });
}

/** Parses the edited text, so that we never write what the client could not read. */
function requireReadable(client: Client, text: string): string {
  readEntry(client, text);
  return text;
}

export function readEntry({ format, section }: Client, text: string): Entry | undefined {
  return readAs(format, z.object({ [section]: Servers }), text)[section]?.[NAME];
}

/** By folder. `claude mcp add` puts an entry there unless it is given `--scope user`. */
export function readFolderEntries({ format }: Client, text: string): [folder: string, entry: Entry][] {
  return Object.entries(readAs(format, Projects, text).projects).flatMap(([folder, { mcpServers }]) =>
    mcpServers?.[NAME] ? [[folder, mcpServers[NAME]]] : [],
  );
}

/** An entry with a URL. We never write one, so it is the user's. */
export function isRemote(entry: Entry): boolean {
  return entry.command === undefined && ["url", "serverUrl", "httpUrl", "transport"].some((name) => name in entry);
}

export function readLaunch({ command = "", ...outer }: Entry): Omit<Launch, "env"> & { env: Record<string, unknown> } {
  const { path, args, env } = typeof command === "string" ? { ...outer, path: command } : command;
  return { command: path, args: args ?? [], env: env ?? {} };
}

/** Adds the entry, or points the one that is there at this program and keeps the rest of it. */
export function upsertEntry(client: Client, text: string): string {
  const { format, section, fields } = client;
  const { command, args, env } = buildLaunch("mcp");
  const entry = readEntry(client, text);
  const added = { ...fields, command, args, ...(Object.keys(env).length > 0 && { env }) };
  if (!entry) return format.edit(text, [[section, NAME], added]);

  const old = readLaunch(entry);
  const allEnv = { ...old.env, ...env };
  const settings = [
    { path: ["command"], now: entry.command, wanted: command },
    { path: ["args"], now: entry.args, wanted: [...args, ...extraArguments(old.args)] },
    ...Object.entries(allEnv).map(([name, wanted]) => ({ path: ["env", name], now: entry.env?.[name], wanted })),
  ];
  return settings
    .filter(({ now, wanted }) => !isDeepStrictEqual(now, wanted))
    .map(({ path, wanted }): Edit => [[section, NAME, ...path], wanted])
    .reduce(format.edit, text);
}

function deleteEntries(client: Client, text: string): string {
  const entry = readEntry(client, text);
  const inFolders = readFolderEntries(client, text).filter(([, each]) => !isRemote(each));
  const paths = inFolders.map(([folder]) => ["projects", folder, "mcpServers", NAME]);
  if (entry && !isRemote(entry)) paths.unshift([client.section, NAME]);
  const after = paths.map((path): Edit => [path, undefined]).reduce(client.format.edit, text);
  // A name can be there twice, and a TOML table can be in several pieces.
  return after === text ? text : deleteEntries(client, after);
}

/** The arguments that the user added, such as `--allow-run`. */
function extraArguments(args: string[]): string[] {
  if (args.includes("mcp")) return args.slice(args.indexOf("mcp") + 1);
  const flags = args.findIndex((word) => /^--(?:allow|root)/.test(word));
  return flags < 0 ? [] : args.slice(flags);
}

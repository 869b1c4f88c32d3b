import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Edit } from "../../client/jsonc-edit.ts";
import type { Client } from "../clients/client.ts";
import { readAs } from "../edits/formats.ts";
import { buildLaunch, type Launch } from "./launch.ts";

// The `dejabug` entry in the text of a client's config.

const NAME = "dejabug";

const launchFields = { args: z.array(z.string()).optional(), env: z.record(z.string(), z.unknown()).nullish() };
const Entry = z.looseObject({
  // Older Zed configs nest path, args and env under `command`.
  command: z.union([z.string(), z.object({ path: z.string(), ...launchFields })]).optional(),
  ...launchFields,
});
export type Entry = z.infer<typeof Entry>;

const Servers = z.object({ [NAME]: Entry.optional() }).optional();
const Projects = z.object({
  projects: z.record(z.string(), z.object({ mcpServers: Servers }).catch({})).catch({}),
});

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
  if (!entry) {
    return format.edit(text, [
      [section, NAME],
      { ...fields, command, args, ...(Object.keys(env).length > 0 && { env }) },
    ]);
  }

  const old = readLaunch(entry);
  const allEnv = { ...old.env, ...env };
  const settings: [path: string[], now: unknown, wanted: unknown][] = [
    [["command"], entry.command, command],
    [["args"], entry.args, [...args, ...extraArguments(old.args)]],
    ...Object.entries(allEnv).map(([name, value]): [string[], unknown, unknown] => [
      ["env", name],
      entry.env?.[name],
      value,
    ]),
  ];
  return settings
    .filter(([, now, wanted]) => !isDeepStrictEqual(now, wanted))
    .map(([path, , wanted]): Edit => [[section, NAME, ...path], wanted])
    .reduce(format.edit, text);
}

export function deleteEntries(client: Client, text: string): string {
  const entry = readEntry(client, text);
  const paths = [
    ...(entry && !isRemote(entry) ? [[client.section, NAME]] : []),
    ...readFolderEntries(client, text).flatMap(([folder, each]) =>
      isRemote(each) ? [] : [["projects", folder, "mcpServers", NAME]],
    ),
  ];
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

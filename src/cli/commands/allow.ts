import { resolve } from "node:path";
import { type Config, editConfig, readConfig } from "../../client/config.ts";
import type { Edit } from "../../client/jsonc-edit.ts";
import { Failure } from "../../core/failure.ts";
import { parseOrigin, parseOriginGrant } from "../../relay/grants/origins.ts";
import { parseRunGrant, readStoredGrants, type StoredGrants } from "../../relay/grants/run-grant.ts";
import { openRoot } from "../../relay/root.ts";
import { type Format, formatTable, oneLine, print } from "../terminal.ts";

interface Options extends Format {
  root?: string;
  all?: boolean;
  origin?: string[];
  remove?: boolean;
  list?: boolean;
}

export async function allow(commands: string[], options: Options): Promise<void> {
  if (options.list) return list(await readConfig(), options);
  if (commands.length > 1) {
    throw new Failure("invalid_argument", `Put the command in quotes: dejabug allow '${commands.join(" ")}'`);
  }
  const [command] = commands;
  const path = options.remove ? await withdraw(command, options) : await grant(command, options);
  const now = readStoredGrants(await readConfig(), { path });
  const prose = now ? `In ${path}, your agents may ${describe(now)}.` : `${path} is no longer listed.`;
  print(options, toJsonRow(path, now), oneLine(prose));
}

async function grant(command: string | undefined, { root: named, all, origin = [] }: Options): Promise<string> {
  const added = origin.map(parseOriginGrant);
  const root = await openRoot(named || undefined);
  if (command !== undefined) await parseRunGrant(root, command);
  await editConfig((config): Edit[] => {
    const stored = readStoredGrants(config, root);
    const { run = [], origins = [] } = stored ?? {};
    const edits: [isNeeded: boolean, ...Edit][] = [
      [!stored, ["grants", root.path], {}],
      [command !== undefined && !run.includes(command), ["grants", root.path, "run"], [...run, command]],
      [Boolean(all) && !stored?.all, ["grants", root.path, "all"], true],
      [added.length > 0, ["grants", root.path, "origins"], [...new Set([...origins, ...added])]],
    ];
    return edits.filter(([isNeeded]) => isNeeded).map(([, ...edit]) => edit);
  });
  return root.path;
}

async function withdraw(command: string | undefined, { root: named, all, origin = [] }: Options): Promise<string> {
  // A folder that has been deleted, or has become a link, can still be taken off the list.
  const typed = { path: resolve(named ?? ".") };
  const { path } = readStoredGrants(await readConfig(), typed) ? typed : await openRoot(named || undefined);
  await editConfig((config): Edit[] => {
    const stored = readStoredGrants(config, { path });
    if (!stored || (command !== undefined && !stored.run?.includes(command))) throw notListed(command ?? path);
    const unlisted = origin.find((text) => !stored.origins?.some((other) => isSameOrigin(text, other)));
    if (unlisted !== undefined) throw notListed(unlisted);
    if (command === undefined && !all && origin.length === 0) return [[["grants", path], undefined]];
    const run = stored.run?.filter((other) => other !== command);
    const origins = stored.origins?.filter((other) => !origin.some((text) => isSameOrigin(text, other)));
    return [
      [["grants", path, "origins"], origins?.length ? origins : undefined],
      [["grants", path, "run"], run?.length ? run : undefined],
      [["grants", path, "all"], all ? undefined : stored.all],
    ];
  });
  return path;
}

function isSameOrigin(one: string, other: string): boolean {
  return (parseOrigin(one) ?? one) === (parseOrigin(other) ?? other);
}

function notListed(what: string): Failure {
  return new Failure("not_found", `${what} is not in the list. \`dejabug allow --list\` shows it.`);
}

function list({ grants = {} }: Config, options: Format): void {
  const folders = Object.entries(grants);
  const rows = folders.map(([folder, stored]) => ({ folder, "agents may": describe(stored) }));
  const prose = rows.length > 0 ? formatTable(rows) : "Nothing is listed. In a project, try: dejabug allow 'npm test'";
  print(options, { grants: folders.map(([path, stored]) => toJsonRow(path, stored)) }, prose);
}

function toJsonRow(root: string, stored: StoredGrants | undefined): object {
  const { run = [], all = false, origins } = stored ?? {};
  return { root, listed: stored !== undefined, run, all, origins };
}

function describe({ run = [], all, origins = [] }: StoredGrants): string {
  const commands = run.length > 0 ? `, and run ${run.map((text) => `\`${text}\``).join(", ")}` : "";
  const pages = origins.length > 0 ? `, and open ${origins.join(", ")}` : "";
  return (all ? "run any command and any code, as you" : `read files${commands}`) + pages;
}

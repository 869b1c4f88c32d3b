import { stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Config, editConfig } from "../../client/config.ts";
import { Failure } from "../../core/failure.ts";
import type { Launch } from "../../core/protocol/debugging.ts";
import { locate } from "../files/read-grant.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { type CommandLine, parseCommandLine } from "./command-line.ts";

/** One `--allow-run`, or one command given to `dejabug allow`. */
export interface RunGrant {
  text: string;
  command: Command;
  /** It ends in `*`, so more arguments may follow. */
  takesMore: boolean;
}

export async function parseRunGrant(root: Root, text: string): Promise<RunGrant> {
  try {
    const { folder, env, argv, needsShell } = parseCommandLine(text);
    if (needsShell) {
      throw new Failure("invalid_argument", "It is run without a shell. Put it in a script, and allow that.");
    }
    const takesMore = argv.at(-1) === "*";
    const [file, ...args] = takesMore ? argv.slice(0, -1) : argv;
    if (!file)
      throw new Failure("invalid_argument", "To allow any command at all, use --allow-all or `dejabug allow --all`.");
    const cwd = await resolveFolder(root, folder ?? ".");
    return { text, takesMore, command: { argv: withoutInspectFlags([file, ...args]), cwd, env } };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure("invalid_argument", `"${text}" cannot be allowed. ${error.message}`);
  }
}

/** The arguments that a command adds to a grant's own. Undefined when the grant is not for this command. */
export function findExtraArguments({ command: granted, takesMore }: RunGrant, command: Command): string[] | undefined {
  const extra = command.argv.slice(granted.argv.length);
  const start = { ...command, argv: command.argv.slice(0, granted.argv.length) };
  return isDeepStrictEqual(start, granted) && (takesMore || extra.length === 0) ? extra : undefined;
}

/** What a caller asked to run, before any grant has been consulted. */
export interface CommandRequest extends Pick<CommandLine, "needsShell" | "hasPattern"> {
  /** The words as given, to be run without a shell. */
  command: Command;
  /** The same text, to be run by a shell. */
  inShell: Command;
  namesFolder: boolean;
}

export async function parseRequest(
  root: Root,
  { command: text, args, cwd, env = {} }: Launch,
): Promise<CommandRequest> {
  if ([text, ...(args ?? []), ...Object.entries(env).flat()].some((word) => word.includes("\0"))) {
    throw new Failure("invalid_argument", "A command cannot hold a NUL character.");
  }
  const line: CommandLine = args?.length
    ? { folder: undefined, env: {}, argv: [text, ...args], needsShell: false, hasPattern: false }
    : parseCommandLine(text);
  const [file, ...rest] = line.argv;
  if (!file) throw new Failure("invalid_argument", "The command names no program to run.");

  const start = await resolveFolder(root, cwd ?? ".");
  const folder = line.folder && !line.needsShell ? await resolveFolder(root, resolve(start, line.folder)) : start;
  const shell: Command["argv"] = process.platform === "win32" ? ["cmd.exe", "/d", "/c", text] : ["/bin/sh", "-c", text];
  return {
    command: { argv: withoutInspectFlags([file, ...rest]), cwd: folder, env: { ...env, ...line.env } },
    inShell: { argv: shell, cwd: start, env },
    needsShell: line.needsShell,
    hasPattern: line.hasPattern,
    namesFolder: cwd !== undefined || line.folder !== undefined,
  };
}

/** The real path of a folder inside the root. */
async function resolveFolder(root: Root, asked: string): Promise<string> {
  const place = await locate(root, asked).catch((error: unknown) => {
    if (error instanceof Failure && error.code === "not_found") return undefined;
    throw new Failure("refused", `${asked} is not a folder of this project, so nothing is run there.`);
  });
  if (place && (await stat(place.realPath)).isDirectory()) return place.realPath;
  throw new Failure("not_found", `${asked} is not a folder. Paths are relative to the project's root.`);
}

/** Drops Node's `--inspect` flags. The relay brings its own debugger, and `--inspect-brk` would wait for another. */
function withoutInspectFlags([file, ...args]: Command["argv"]): Command["argv"] {
  if (!/^(?:node|nodejs|tsx)(?:\.exe)?$/.test(basename(file))) return [file, ...args];
  const script = args.findIndex((arg) => /^[^-].*\.[cm]?[jt]sx?$/.test(arg));
  const isOurs = (arg: string, at: number): boolean =>
    (script < 0 || at < script) && /^--inspect(?:-brk|-wait)?(?:=\d+)?$/.test(arg);
  return [file, ...args.filter((arg, at) => !isOurs(arg, at))];
}

/** What the user's own config allows in one folder. */
export type StoredGrants = NonNullable<Config["grants"]>[string];

export function readStoredGrants({ grants = {} }: Config, root: Pick<Root, "path">): StoredGrants | undefined {
  return Object.hasOwn(grants, root.path) ? grants[root.path] : undefined;
}

/** Lets agents run a command in this folder from now on. False when they already could. */
export async function storeRunGrant(root: Root, text: string): Promise<boolean> {
  await parseRunGrant(root, text);
  let isNew = false;
  await editConfig((config) => {
    const { run = [] } = readStoredGrants(config, root) ?? {};
    isNew = !run.includes(text);
    const path = ["grants", root.path, "run"];
    return isNew ? [[path, [...run, text]]] : [];
  });
  return isNew;
}

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import * as z from "zod";
import { parseJson } from "../../core/json.ts";
import { findOnPath } from "../../relay/run/command.ts";
import { selfLaunch } from "../installation.ts";

/** How a client starts one of our commands. */
export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** A client does not start from this shell, so a config outside the usual place has to be named. */
export function buildLaunch(subcommand: "mcp" | "hook"): Launch {
  const [command, ...args] = selfLaunch();
  const config = process.env.DEJABUG_CONFIG_PATH;
  return { command, args: [...args, subcommand], env: config ? { DEJABUG_CONFIG_PATH: resolve(config) } : {} };
}

/** Whether a word of a command names some copy of Dejabug, which may no longer be there. */
export function namesDejabug(word: string): boolean {
  if (resolve(word) === selfLaunch().at(-1)) return true;
  return /(?:^|[\\/])dejabug[^\\/]*(?:[\\/]dist[\\/]cli\.js)?$/i.test(word) || readVersion(word) !== undefined;
}

/** The file that a program's name or path leads to. */
export function resolveProgram(word: string): string | undefined {
  const path = isAbsolute(word) ? word : findOnPath(word, { env: {} })[0];
  return path && existsSync(path) ? realpathSync(path) : undefined;
}

const Manifest = z.object({ name: z.literal("dejabug"), version: z.string() });

/** Reads the version from package.json. The program is never run, since a project's settings can name any program. */
export function readVersion(word: string): string | undefined {
  const program = resolveProgram(word);
  if (!program || basename(program) !== "cli.js") return undefined;
  const manifest = join(program, "../../package.json");
  return existsSync(manifest) ? parseJson(Manifest, readFileSync(manifest, "utf8"))?.version : undefined;
}

import { homedir } from "node:os";
import { dirname, join } from "node:path";

export const DEFAULT_PORT = 8790;
export const DEFAULT_CONFIG_PATH = join(homedir(), ".dejabug", "config.json");
export const DEFAULT_DATA_DIR = join(homedir(), ".dejabug", "gateway");

export function configPath(): string {
  return process.env.DEJABUG_CONFIG_PATH || DEFAULT_CONFIG_PATH;
}

/** Where our own notes and caches go. */
export function besideConfig(...names: string[]): string {
  return join(dirname(configPath()), ...names);
}

export function hookCachePath(name: string): string {
  return besideConfig("hook-cache", name);
}

import { dirname, join } from "node:path";
import { DEFAULT_CONFIG_PATH } from "./defaults.ts";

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

import { homedir } from "node:os";
import { posix, win32 } from "node:path";
import type { FileFormat } from "../edits/formats.ts";

type PathBuilder = (...parts: string[]) => string;

/** A system's standard folders. Nothing here reads the disk, so any system's paths can be tested on any other. */
export interface SystemFolders {
  platform: NodeJS.Platform;
  home: PathBuilder;
  /** The folder that an environment variable names, if it is set. */
  named(variable: string): PathBuilder | undefined;
  /** Where desktop apps keep their settings. */
  appData: PathBuilder;
  /** The same, for programs that use ~/.config on macOS too. */
  dotConfig: PathBuilder;
}

/** A file in which a client lists its MCP servers. */
interface ConfigLocation {
  file: string;
  /** Any of these shows that the client is installed. By default, the file's folder. */
  signs?: string[];
}

export interface Client {
  id: string;
  name: string;
  /** The entry is added to each of these that is in use, or to the first if none is. */
  places(folders: SystemFolders): [ConfigLocation, ...ConfigLocation[]];
  format: FileFormat;
  /** The setting that holds the servers by name. */
  section: string;
  /** What a new entry needs besides its command. */
  fields?: Record<string, string>;
  /** The folder of the user's own skills. */
  skills?(folders: SystemFolders): string;
  /** A project's instruction files, of which it reads the first that exists, and the one to start if none does. */
  instructions?: { reads: string[]; starts: string };
}

export const AGENTS_MD = { reads: ["AGENTS.md"], starts: "AGENTS.md" };

export function sharedSkills({ home }: SystemFolders): string {
  return home(".agents/skills");
}

export function getSystemFolders(
  platform: NodeJS.Platform = process.platform,
  env: NodeJS.ProcessEnv = process.env,
  homeFolder: string = homedir(),
): SystemFolders {
  const { resolve } = platform === "win32" ? win32 : posix;
  const under =
    (...base: string[]): PathBuilder =>
    (...parts) =>
      resolve(...base, ...parts);
  const named = (variable: string): PathBuilder | undefined => (env[variable] ? under(env[variable]) : undefined);
  const dotConfig =
    platform === "win32"
      ? (named("APPDATA") ?? under(homeFolder, "AppData/Roaming"))
      : (named("XDG_CONFIG_HOME") ?? under(homeFolder, ".config"));
  const appData = platform === "darwin" ? under(homeFolder, "Library/Application Support") : dotConfig;
  return { platform, home: under(homeFolder), named, appData, dotConfig };
}

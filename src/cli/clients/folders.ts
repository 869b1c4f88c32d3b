import { homedir } from "node:os";
import { posix, win32 } from "node:path";

type Under = (...parts: string[]) => string;

/** A system's standard folders. Nothing here reads the disk, so any system's paths can be tested on any other. */
export interface Folders {
  platform: NodeJS.Platform;
  home: Under;
  /** The folder that an environment variable names, if it is set. */
  named(variable: string): Under | undefined;
  /** Where desktop apps keep their settings. */
  appData: Under;
  /** The same, for programs that use ~/.config on macOS too. */
  dotConfig: Under;
}

export function foldersOf(
  platform: NodeJS.Platform = process.platform,
  env: NodeJS.ProcessEnv = process.env,
  homeFolder: string = homedir(),
): Folders {
  const { resolve } = platform === "win32" ? win32 : posix;
  const under =
    (...base: string[]): Under =>
    (...parts) =>
      resolve(...base, ...parts);
  const named = (variable: string): Under | undefined => (env[variable] ? under(env[variable]) : undefined);
  const dotConfig =
    platform === "win32"
      ? (named("APPDATA") ?? under(homeFolder, "AppData/Roaming"))
      : (named("XDG_CONFIG_HOME") ?? under(homeFolder, ".config"));
  const appData = platform === "darwin" ? under(homeFolder, "Library/Application Support") : dotConfig;
  return { platform, home: under(homeFolder), named, appData, dotConfig };
}

import { homedir } from "node:os";
import { posix, win32 } from "node:path";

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

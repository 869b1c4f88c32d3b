import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import * as z from "zod";
import { besideConfig } from "../../client/config-path.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { parseJson } from "../../core/json.ts";
import { relativeInside, tryRealPath } from "../root.ts";
import { isExecutable, listPathFolders } from "../run/command.ts";

const ON_PATH = ["google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome", "microsoft-edge"];
const MAC_APPS = ["Google Chrome", "Chromium", "Microsoft Edge"];
const WINDOWS_PROGRAMS = [
  "Google/Chrome/Application/chrome.exe",
  "Chromium/Application/chrome.exe",
  "Microsoft/Edge/Application/msedge.exe",
];

const Manifest = z.object({ name: z.literal("lighthouse"), version: z.string().max(64) });

export interface Lighthouse {
  /** Its command's script, for Node to run. */
  path: string;
  version: string;
}

/** Chrome, Chromium or Edge. A CHROME_PATH that names no program finds nothing, rather than another browser. */
export function findBrowser(root?: string): string | undefined {
  const named = process.env.CHROME_PATH;
  if (named) return [resolve(named)].find(isExecutable);
  const suffix = process.platform === "win32" ? ".exe" : "";
  const folders = listUserPathFolders(root);
  const onPath = ON_PATH.flatMap((name) => folders.map((folder) => join(folder, name + suffix)));
  return [...listInstalledBrowsers(), ...onPath].find(isExecutable);
}

/** Finds only the user's own Lighthouse. A project's copy is project code, which the read grant must not run. */
export function findLighthouse(root?: string): Lighthouse | undefined {
  const packages = [
    ...listUserPathFolders(root).flatMap(findLighthousePackages),
    besideConfig("tools", "node_modules", "lighthouse"),
  ];
  for (const folder of packages) {
    const path = join(folder, "cli", "index.js");
    const manifest = parseJson(Manifest, readIfThere(join(folder, "package.json")));
    if (manifest && existsSync(path)) return { path, version: manifest.version };
  }
  return undefined;
}

/** The folders on PATH that are not a project's. npm and npx add a project's own, as absolute paths. */
export function listUserPathFolders(root: string | undefined): string[] {
  const isProjects = (folder: string): boolean =>
    /node_modules[\\/]\.bin[\\/]?$/.test(folder) || (root !== undefined && relativeInside(root, folder) !== undefined);
  return listPathFolders({ env: {} }).filter((folder) => ![folder, tryRealPath(folder) ?? folder].some(isProjects));
}

/** npm's global command is a link into its package, or on Windows a script beside `node_modules`. */
function findLighthousePackages(folder: string): string[] {
  const command = join(folder, "lighthouse");
  if (!existsSync(command)) return [];
  return [resolve(realpathSync(command), "../.."), join(folder, "node_modules", "lighthouse")];
}

function listInstalledBrowsers(): string[] {
  if (process.platform === "darwin") {
    const folders = ["/Applications", join(homedir(), "Applications")];
    return MAC_APPS.flatMap((app) => folders.map((folder) => join(folder, `${app}.app/Contents/MacOS/${app}`)));
  }
  if (process.platform !== "win32") return [];
  const folders = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"].flatMap((name) => process.env[name] || []);
  return WINDOWS_PROGRAMS.flatMap((program) => folders.map((folder) => join(folder, program)));
}

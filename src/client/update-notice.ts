import lt from "semver/functions/lt.js";
import valid from "semver/functions/valid.js";
import { buildInstallCommand } from "../core/protocol/versions.ts";
import { VERSION } from "../core/version.ts";

export function isOlder(version: string, than: string): boolean {
  return Boolean(valid(version) && valid(than)) && lt(version, than);
}

export function howToUpdate(origin: string): string {
  return `Run \`${buildInstallCommand(origin)}\`.`;
}

/** What to tell the user when the gateway is newer than this program. */
export function updateNotice(origin: string, gatewayVersion = ""): string | undefined {
  if (!isOlder(VERSION, gatewayVersion)) return undefined;
  return `This is Dejabug ${VERSION}, and the gateway is ${valid(gatewayVersion)}. It keeps working, and can be updated. ${howToUpdate(origin)}`;
}

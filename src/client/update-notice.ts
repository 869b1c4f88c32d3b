import { lt, valid } from "semver";
import { VERSION } from "../core/version.ts";

/** What to tell the user when the gateway is newer than this program. */
export function updateNotice(origin: string, gatewayVersion: string | undefined): string | undefined {
  const newer = valid(gatewayVersion);
  if (!newer || !lt(VERSION, newer)) return undefined;
  return `This is Dejabug ${VERSION}, and the gateway is ${newer}. It keeps working. To update: npm i -g ${origin}/dejabug.tgz`;
}

/** A relay, a command line and a gateway work together when none is older than this. */
const OLDEST_SUPPORTED = "0.3.0";

/** A command line names itself in its User-Agent header, as in `dejabug/0.3.0`. */
export const USER_AGENT_PREFIX = "dejabug/";

/** False for a text that is no release's version. */
export function isTooOld(version: string): boolean {
  return /^\d+\.\d+\.\d+/.test(version) && version.localeCompare(OLDEST_SUPPORTED, "en", { numeric: true }) < 0;
}

/** npm 12 refuses a tarball's URL without the flag. Earlier versions take it, at most with a warning. */
export function buildInstallCommand(origin: string): string {
  return `npm i -g ${origin}/dejabug.tgz --allow-remote=root`;
}

/** For a relay or a command line. It is short, since it may have to fit in a WebSocket's close frame. */
export function describeOldClient(origin: string): string {
  return `This Dejabug is too old: run \`${buildInstallCommand(origin)}\`.`;
}

export function describeOldGateway(origin: string): string {
  return `The gateway at ${origin} is too old for this Dejabug: ask its operator to update it to ${OLDEST_SUPPORTED} or later.`;
}

import { isLoopback } from "../loopback.ts";

/** Schemes that run or show content in the browser, where an app's own scheme hands over to the app. */
const NOT_AN_APP = /^(?:javascript|vbscript|data|blob|file|filesystem|about|view-source|ftp|wss?):$/;
const LOOPBACK_AUTHORITY = /^(http:\/\/(?:127\.0\.0\.1|\[::1\]|localhost))(?::\d{1,5})?(?=[/?]|$)/;

/** https, http on loopback, or an app's own scheme (RFC 8252 §7), with no fragment or credentials. */
export function isSafeRedirect(uri: string): boolean {
  if (!/^[!-~]+$/.test(uri) || uri.includes("#") || !URL.canParse(uri)) return false;
  const { protocol, hostname, username, password } = new URL(uri);
  if (username || password) return false;
  return protocol === "http:" ? isLoopback(hostname) : !NOT_AN_APP.test(protocol);
}

/** Exact, except that a native app listens on whichever loopback port is free (RFC 8252 §7.3). */
export function redirectMatches(registered: string, asked: string): boolean {
  const portless = (uri: string): string => uri.replace(LOOPBACK_AUTHORITY, "$1");
  return URL.canParse(asked) && portless(registered) === portless(asked);
}

export function staysOnThisDevice(uri: string): boolean {
  return LOOPBACK_AUTHORITY.test(uri);
}

import type { Context } from "hono";
import { getPathNoStrict } from "hono/utils/url";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Incoming } from "../../http/env.ts";
import { seal } from "../../services/auth/seal.ts";

// A browser sends a host's cookies to all of its ports (RFC 6265 §8.5), and so to every dev server on loopback. Over
// plain HTTP, its pages and cookies therefore move under a path that is this gateway's alone. A host name under
// .localhost would do no more, and older Safaris cannot resolve one.

const BROWSER_PATH = /^\/dejabug-[0-9a-f]{8}(?:\/|$)/;

export function isPlainHttp(c: Incoming): boolean {
  return getGatewayOrigin(c).startsWith("http:");
}

/** What this visitor's pages are under. It is empty over HTTPS, and for a program that is no browser and asks for none. */
export function getBasePath(c: Incoming): string {
  const { headers, url } = c.req.raw;
  // Browsers send the first only to loopback or HTTPS, and the second with every navigation.
  const isBrowser = headers.get("Sec-Fetch-Mode") === "navigate" || headers.has("Upgrade-Insecure-Requests");
  if (!isPlainHttp(c) || !(isBrowser || BROWSER_PATH.test(new URL(url).pathname))) return "";
  return `/dejabug-${seal(c.env.DEJABUG_SECRET, "form", "browser path").slice(0, 8)}`;
}

export function dropBasePath(path: string): string {
  return path.replace(BROWSER_PATH, "/");
}

/** The path that routes see. It has no final slash either, because people paste an address with one. */
export function getRoutedPath(request: Request): string {
  return dropBasePath(getPathNoStrict(request));
}

/** Undefined when the request is under its base path already. 307, so that a form is posted there too. */
export function moveToBasePath(c: Incoming & Pick<Context, "redirect">): Response | undefined {
  const { pathname, search } = new URL(c.req.raw.url);
  const base = getBasePath(c);
  if (!base || pathname.startsWith(`${base}/`)) return undefined;
  return c.redirect(base + dropBasePath(pathname) + search, 307);
}

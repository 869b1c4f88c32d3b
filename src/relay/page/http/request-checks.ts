import type { IncomingMessage } from "node:http";
import { isLoopback } from "../../../core/loopback.ts";

const HOST = /^(?<name>[a-z\d.-]+|\[::1\])(?::\d{1,5})?$/i;

/** Names that browsers always resolve to this machine. Any other could be a foreign site using DNS rebinding. */
export function isLocalName(hostname: string): boolean {
  return isLoopback(hostname) || hostname.endsWith(".localhost");
}

/** Any port is accepted, since one may be forwarded here, and the Vite plugin passes on Vite's. */
export function hasLocalHost({ headers }: IncomingMessage): boolean {
  return isLocalName(HOST.exec(headers.host ?? "")?.groups?.name?.toLowerCase() ?? "");
}

export function hasOwnOrigin({ headers: { origin, host } }: IncomingMessage): boolean {
  return origin === `http://${host}` || origin === `https://${host}`;
}

/** Goes by the browser's Origin and Sec-Fetch-Site headers. A page on another port of this machine is foreign too. */
export function isFromForeignPage(request: IncomingMessage): boolean {
  const { origin, "sec-fetch-site": site } = request.headers;
  return site === "cross-site" || site === "same-site" || (origin !== undefined && !hasOwnOrigin(request));
}

/** Something that the browser will show as a page, and not HTML that a page's code has fetched. */
export function isNavigation({ headers }: IncomingMessage): boolean {
  const mode = headers["sec-fetch-mode"];
  // A browser gives both headers. Node's fetch gives only the mode, and curl neither.
  if (headers["sec-fetch-dest"] === undefined) return headers["x-requested-with"] === undefined;
  return mode === "navigate" || headers["upgrade-insecure-requests"] !== undefined;
}

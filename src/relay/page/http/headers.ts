import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { hasOwnOrigin } from "./request-checks.ts";
import type { Upstream } from "./upstream.ts";

/** RFC 9110, 7.6.1. Node undoes and redoes a chunked body by itself. */
const HOP_BY_HOP = ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "trailer", "upgrade"];

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}

/** What the dev server would get if the page were its own. A foreign page's Origin stays, for it to judge. */
export function requestHeaders(request: IncomingMessage, target: URL): IncomingHttpHeaders {
  const headers = { ...endToEnd(request.headers), host: target.host };
  const own = `http://${request.headers.host}`;
  if (hasOwnOrigin(request)) headers.origin = target.origin;
  if (headers.referer?.startsWith(`${own}/`)) headers.referer = target.origin + headers.referer.slice(own.length);
  return headers;
}

/** Redirects and cookies that name the dev server are made to name the proxy. */
export function responseHeaders(reply: IncomingMessage, host: string, upstream: Upstream): IncomingHttpHeaders {
  const { "transfer-encoding": _, ...headers } = endToEnd(reply.headers);
  const origin = /^(?:https?:)?\/\/[^/?#]+/i.exec(headers.location ?? "")?.[0];
  if (origin && URL.canParse(origin, "http://host") && upstream.has(new URL(origin, "http://host")))
    headers.location = `http://${host}${headers.location?.slice(origin.length)}`;

  const withoutOwnDomain = (cookie: string): string =>
    cookie.replace(/;\s*domain=\.?([^;]*)/i, (whole, domain) => (domain === upstream.url?.hostname ? "" : whole));
  if (headers["set-cookie"]) headers["set-cookie"] = headers["set-cookie"].map(withoutOwnDomain);
  return headers;
}

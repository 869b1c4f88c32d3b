import { isLoopback } from "../core/loopback.ts";
import type { Incoming } from "./env.ts";
import { ENDPOINTS } from "./mcp/toolsets.ts";

const PROXY_HEADERS = ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"];

/** The origin by which this caller knows the gateway, which is also the issuer of its tokens. */
export function originOf({ env, req: { raw } }: Incoming): string {
  const { origin, hostname } = new URL(raw.url);
  const isDirect = isLoopback(hostname) && !PROXY_HEADERS.some((name) => raw.headers.has(name));
  return isDirect || !env.DEJABUG_PUBLIC_URL ? origin : new URL(env.DEJABUG_PUBLIC_URL).origin;
}

/** For a link that the caller will pass to somebody else. */
export function linkTo(c: Incoming, path: string): string {
  return new URL(path, c.env.DEJABUG_PUBLIC_URL ?? originOf(c)).href;
}

/** The resource that a URL names (RFC 8707): one MCP endpoint, or the origin for the whole gateway. */
export function resourceOf(c: Incoming, address: string): string | undefined {
  const url = URL.parse(address);
  const path = url?.pathname.replace(/\/$/, "");
  const isOurs = url?.origin === originOf(c) && !url.hash && !url.username && !url.password;
  return isOurs && (path === "" || ENDPOINTS.some((endpoint) => endpoint.path === path))
    ? url.origin + path
    : undefined;
}

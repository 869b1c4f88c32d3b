import type { Incoming } from "./env.ts";

/** Where MCP is served. Each is also a resource that an OAuth token can be issued for. */
export const MCP_PATHS = ["/mcp", "/mcp/core", "/mcp/journal", "/mcp/all"] as const;
export type McpPath = (typeof MCP_PATHS)[number];

/** The gateway's origin, which is also the issuer of its tokens. With no public URL, it answers only to loopback names. */
export function getGatewayOrigin({ env, req }: Incoming): string {
  return new URL(env.DEJABUG_PUBLIC_URL ?? req.raw.url).origin;
}

export function invitationUrl(c: Incoming, secret: string): string {
  return `${getGatewayOrigin(c)}/invitations/${secret}`;
}

/** The resource that a URL names (RFC 8707): one MCP endpoint, or the origin for the whole gateway. */
export function parseResource(c: Incoming, address: string): string | undefined {
  const url = URL.parse(address);
  const path = url?.pathname.replace(/\/$/, "");
  const isOurs = url?.origin === getGatewayOrigin(c) && !url.hash && !url.username && !url.password;
  return isOurs && (path === "" || MCP_PATHS.some((each) => each === path)) ? url.origin + path : undefined;
}

import { getProxyForUrl } from "proxy-from-env";
import { isLoopback } from "../core/loopback.ts";
import type { Gateway } from "./gateway.ts";

/** HTTPS_PROXY, HTTP_PROXY or ALL_PROXY. Empty when there is none, or NO_PROXY exempts the gateway. */
export function proxyAddressFor({ origin, direct }: Omit<Gateway, "token">): string {
  if (direct) return "";
  const { protocol, hostname } = new URL(origin);
  // Many machines set HTTPS_PROXY alone, and a plain-http gateway elsewhere still needs the tunnel.
  const needsTunnel = protocol === "http:" && !isLoopback(hostname);
  return getProxyForUrl(origin) || (needsTunnel ? getProxyForUrl(origin.replace(/^http:/, "https:")) : "");
}

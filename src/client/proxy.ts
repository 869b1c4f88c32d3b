import type { Agent } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import { Failure } from "../core/failure.ts";
import { isLoopback } from "../core/loopback.ts";
import type { Gateway } from "./gateway.ts";

/** A CONNECT tunnel through HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, unless NO_PROXY exempts the gateway. */
export function proxyAgentFor({ origin, direct }: Omit<Gateway, "token">): Agent | undefined {
  if (direct) return undefined;
  const { protocol, hostname } = new URL(origin);
  // Many machines set HTTPS_PROXY alone, and a plain-http gateway elsewhere still needs the tunnel.
  const needsTunnel = protocol === "http:" && !isLoopback(hostname);
  const proxy = getProxyForUrl(origin) || (needsTunnel ? getProxyForUrl(origin.replace(/^http:/, "https:")) : "");
  if (!proxy) return undefined;
  if (/^https?:\/\//i.test(proxy) && URL.canParse(proxy)) return new HttpsProxyAgent(proxy);
  throw new Failure(
    "unsupported",
    "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY must be an http:// or https:// address.",
  );
}

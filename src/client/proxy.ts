import type { Agent } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import { Failure } from "../core/failure.ts";
import type { Gateway } from "./account.ts";

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

/** A CONNECT tunnel through HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, unless NO_PROXY exempts the gateway. */
export function proxyAgentFor({ origin, direct }: Gateway): Agent | undefined {
  if (direct) return undefined;
  const { protocol, hostname } = new URL(origin);
  // Many machines set HTTPS_PROXY alone, and a plain-http gateway elsewhere still needs the tunnel.
  const needsTunnel = protocol === "http:" && !LOOPBACK.test(hostname);
  const proxy = getProxyForUrl(origin) || (needsTunnel ? getProxyForUrl(origin.replace(/^http:/, "https:")) : "");
  if (!proxy) return undefined;
  if (/^https?:\/\//i.test(proxy) && URL.canParse(proxy)) return new HttpsProxyAgent(proxy);
  throw new Failure(
    "unsupported",
    "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY must be an http:// or https:// address.",
  );
}

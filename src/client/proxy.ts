import type { Agent } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { Failure } from "../core/failure.ts";
import { findProxyAddress, type Gateway } from "./gateway.ts";

/** A CONNECT tunnel through the gateway's proxy, when it has one. */
export function createProxyAgent(gateway: Omit<Gateway, "token">): Agent | undefined {
  const proxy = findProxyAddress(gateway);
  if (!proxy) return undefined;
  if (/^https?:\/\//i.test(proxy) && URL.canParse(proxy)) return new HttpsProxyAgent(proxy);
  const message = "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY must be an http:// or https:// address.";
  throw new Failure("unsupported", message);
}

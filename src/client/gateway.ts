import { getProxyForUrl } from "proxy-from-env";
import { Failure } from "../core/failure.ts";
import { isLoopback } from "../core/loopback.ts";
import type { Config } from "./config.ts";
import { DEFAULT_PORT } from "./config-path.ts";

const DEFAULT_TIMEOUT_MS = 15_000;

/** A gateway, and the bearer token for it. */
export interface Gateway {
  origin: string;
  token: string;
  /** Skips any proxy, for a gateway known to be on this machine. */
  direct?: boolean;
}

export function chosenOrigin(config: Config): string {
  return process.env.DEJABUG_API_BASE ? parseGatewayOrigin(process.env.DEJABUG_API_BASE) : storedOrigin(config);
}

export function storedOrigin(config: Config): string {
  return parseGatewayOrigin(config.api_base || `http://127.0.0.1:${DEFAULT_PORT}`);
}

/** The config's credentials, unless they are another gateway's. */
export function getCredentials(config: Config, origin: string): Pick<Config, "api_key" | "team_keys" | "login"> {
  return config.api_base && parseGatewayOrigin(config.api_base) !== origin ? {} : config;
}

/** People paste the MCP address as often as the origin, so any path is dropped. */
export function parseGatewayOrigin(address: string): string {
  const url = URL.canParse(address.trim()) ? new URL(address.trim()) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url.origin;
  const message = `The gateway's address must start with http:// or https://, and "${address}" does not.`;
  throw new Failure("invalid_argument", message);
}

export function timeoutMs(defaultMs: number = DEFAULT_TIMEOUT_MS): number {
  const setting = process.env.DEJABUG_TIMEOUT_MS;
  if (!setting) return defaultMs;
  if (/^[1-9]\d{0,8}$/.test(setting)) return Number(setting);
  throw new Failure("invalid_argument", `DEJABUG_TIMEOUT_MS must be a whole number of milliseconds, not "${setting}".`);
}

/** HTTPS_PROXY, HTTP_PROXY or ALL_PROXY. Empty when there is none, or NO_PROXY exempts the gateway. */
export function findProxyAddress({ origin, direct }: Omit<Gateway, "token">): string {
  if (direct) return "";
  const { protocol, hostname } = new URL(origin);
  // Many machines set HTTPS_PROXY alone, and a plain-http gateway elsewhere still needs the tunnel.
  const needsTunnel = protocol === "http:" && !isLoopback(hostname);
  return getProxyForUrl(origin) || (needsTunnel ? getProxyForUrl(origin.replace(/^http:/, "https:")) : "");
}

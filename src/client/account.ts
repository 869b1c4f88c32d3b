import { Failure } from "../core/failure.ts";
import { configPath, readConfig } from "./config.ts";
import { DEFAULT_PORT } from "./defaults.ts";

const DEFAULT_TIMEOUT_MS = 15_000;

/** A gateway, and the bearer token for it. */
export interface Gateway {
  origin: string;
  token: string;
  /** Skips any proxy, for a gateway known to be on this machine. */
  direct?: boolean;
}

export interface Account extends Gateway {
  /** A key in the environment binds the checkout to its workspace. Under a stored key, a checkout stays private. */
  keySource: "environment" | "config";
}

export async function loadAccount(): Promise<Account> {
  const config = await readConfig();
  const origin = originOf(process.env.DEJABUG_API_BASE || config.api_base || `http://127.0.0.1:${DEFAULT_PORT}`);
  const fromEnvironment = process.env.DEJABUG_API_KEY?.trim();
  const key = fromEnvironment || config.api_key?.trim();
  if (!key) {
    throw new Failure(
      "unauthorized",
      `There is no API key. Set DEJABUG_API_KEY, or put "api_key" in ${configPath()}. The gateway's operator makes one with \`dejabug admin add-user\`.`,
    );
  }
  if (!/^[!-~]+$/.test(key))
    throw new Failure("unauthorized", "The API key holds a space or a stray character. Copy it again.");
  return { origin, token: key, keySource: fromEnvironment ? "environment" : "config" };
}

/** People paste the MCP address as often as the origin, so any path is dropped. */
export function originOf(address: string): string {
  const url = URL.canParse(address.trim()) ? new URL(address.trim()) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url.origin;
  throw new Failure(
    "invalid_argument",
    `The gateway's address must start with http:// or https://, and "${address}" does not.`,
  );
}

export function timeoutMs(): number {
  const setting = process.env.DEJABUG_TIMEOUT_MS;
  if (!setting) return DEFAULT_TIMEOUT_MS;
  if (/^[1-9]\d{0,8}$/.test(setting)) return Number(setting);
  throw new Failure("invalid_argument", `DEJABUG_TIMEOUT_MS must be a whole number of milliseconds, not "${setting}".`);
}

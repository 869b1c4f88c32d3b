import { Failure, getErrorMessage } from "../../src/core/failure.ts";
import { OperatorSettings } from "../../src/core/settings.ts";
import { findSettingProblems } from "../../src/gateway/http/env.ts";
import { isNeon, parseDatabaseUrl } from "../../src/host/database/url.ts";

const REQUIRED = ["DATABASE_URL", "DEJABUG_PUBLIC_URL", "DEJABUG_ADMIN_TOKEN"];
export const SETTING_NAMES = [
  ...REQUIRED,
  "DEJABUG_SECRET",
  "DATABASE_HTTP_ENDPOINT",
  ...Object.keys(OperatorSettings.shape),
];

/** Cloudflare's limit on one variable or secret. */
const MAX_VALUE_BYTES = 5_000;
const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

export interface Settings {
  /** Migrates, and makes the login. The Worker is never given it. */
  ownerUrl: string;
  origin: string;
  adminToken: string;
  secret: string | undefined;
  /** All else that the Worker is given. */
  others: Record<string, string>;
}

/** Names every problem at once, and repeats no value. */
export function readSettings(env: NodeJS.ProcessEnv): Settings {
  const given = Object.fromEntries(SETTING_NAMES.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
  const { DATABASE_URL: ownerUrl, DEJABUG_SECRET: secret, ...others } = given;
  const { DEJABUG_ADMIN_TOKEN: adminToken, DEJABUG_PUBLIC_URL: publicUrl } = others;
  const problems = new Set([
    ...REQUIRED.filter((name) => !given[name]).map((name) => `${name} is not set`),
    // Only Cloudflare can say whether the secret is needed: the Worker may have one.
    ...findSettingProblems(given).filter((problem) => problem !== "DEJABUG_SECRET is not set"),
    ...Object.keys(given)
      .filter((name) => Buffer.byteLength(given[name]) > MAX_VALUE_BYTES)
      .map((name) => `${name} is longer than the 5 KB that Cloudflare allows`),
    ...(secret && secret === adminToken ? ["DEJABUG_SECRET and DEJABUG_ADMIN_TOKEN must differ"] : []),
    ...(ownerUrl ? databaseProblems(ownerUrl, others.DATABASE_HTTP_ENDPOINT) : []),
    ...(URL.canParse(publicUrl) ? addressProblems(new URL(publicUrl)) : []),
  ]);
  if (problems.size > 0) {
    const list = [...problems].map((problem) => `\n  ${problem}`).join("");
    throw new Failure("invalid_argument", `These settings need mending (see docs/hosting.md):${list}`);
  }
  return { ownerUrl, origin: new URL(publicUrl).origin, adminToken, secret, others };
}

function databaseProblems(ownerUrl: string, endpoint: string | undefined): string[] {
  try {
    const url = parseDatabaseUrl(ownerUrl);
    if (!isNeon(url) && !endpoint) return ["DATABASE_URL must be a Neon database, which the Worker reaches over HTTP"];
    if (!url.username || !url.password) return ["DATABASE_URL must have its user and password before the host"];
    // The login's URL is this one with another user. These would override it, and a database defaults to its name.
    if (url.searchParams.has("user") || url.searchParams.has("password")) {
      return ["DATABASE_URL must have no user or password after the ?"];
    }
    return url.pathname.length > 1 ? [] : ["DATABASE_URL must name its database, after the host"];
  } catch (error) {
    return [getErrorMessage(error)];
  }
}

function addressProblems({ protocol, hostname, href, origin }: URL): string[] {
  if (protocol !== "https:" && !LOOPBACK.includes(hostname)) return ["DEJABUG_PUBLIC_URL must start with https://"];
  return href === `${origin}/` ? [] : ["DEJABUG_PUBLIC_URL must be an origin, with no path"];
}

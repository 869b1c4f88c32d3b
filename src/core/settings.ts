import * as z from "zod";
import { LimitSettings } from "./limits.ts";
import { isLoopback } from "./loopback.ts";
import { RateSettings } from "./rate-limit.ts";

/** The address of a service that is sent a secret. */
const ProviderUrl = z
  .url({ protocol: /^https?$/, abort: true, error: "must be an https URL" })
  .refine((url) => /^https:/i.test(url) || isLoopback(new URL(url).hostname), "must be https, except on loopback");

/** In the order in which they are tried, unless the operator gives another. */
const PROVIDER_NAMES = ["anthropic", "openai", "compatible"] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

const DEFAULT_TIMEOUT_MS = 90_000;
const MAX_TIMEOUT_MS = 120_000;

const Key = optionalVariable((key) => /^[!-~]+$/.test(key), "must be plain ASCII, with no spaces or line breaks");
const Model = optionalVariable((model) => model === model.trim(), "must not start or end with a space");
const HostedUrl = baseUrl(ProviderUrl, "must be an https URL (or http on loopback)");

export const ModelSettings = z.object({
  DEJABUG_ANTHROPIC_API_KEY: Key,
  DEJABUG_ANTHROPIC_BASE_URL: HostedUrl,
  DEJABUG_ANTHROPIC_FAST_MODEL: Model,
  DEJABUG_ANTHROPIC_STRONG_MODEL: Model,
  DEJABUG_OPENAI_API_KEY: Key,
  DEJABUG_OPENAI_BASE_URL: HostedUrl,
  DEJABUG_OPENAI_FAST_MODEL: Model,
  DEJABUG_OPENAI_STRONG_MODEL: Model,
  DEJABUG_COMPATIBLE_API_KEY: Key,
  // Plain http too, because Ollama is often on another machine of the same network.
  DEJABUG_COMPATIBLE_BASE_URL: baseUrl(z.url(), "must be an http or https URL"),
  DEJABUG_COMPATIBLE_FAST_MODEL: Model,
  DEJABUG_COMPATIBLE_STRONG_MODEL: Model,
  DEJABUG_MODEL_ORDER: optionalVariable(
    (order) => splitList(order).every((name) => PROVIDER_NAMES.some((known) => known === name)),
    `must list only ${PROVIDER_NAMES.join(", ")}, separated by commas`,
  ),
  DEJABUG_MODEL_TIMEOUT_MS: optionalVariable(
    (ms) => /^[1-9]\d*$/.test(ms) && Number(ms) <= MAX_TIMEOUT_MS,
    `must be a whole number of milliseconds from 1 to ${MAX_TIMEOUT_MS}`,
  ),
});
export type ModelSettings = z.infer<typeof ModelSettings>;

/** What an operator may set self-hosted or on Cloudflare: as variables of `dejabug gateway`, or with wrangler. */
export const OperatorSettings = z.object({
  ...LimitSettings.shape,
  ...RateSettings.shape,
  DEJABUG_ALLOWED_ORIGINS: z.string().optional(),
  DEJABUG_SIGNUP: z.enum(["invitation", "open"], "must be invitation or open").optional(),
  DEJABUG_OIDC_ISSUER: ProviderUrl.optional(),
  DEJABUG_OIDC_CLIENT_ID: z.string().optional(),
  DEJABUG_OIDC_CLIENT_SECRET: z.string().optional(),
  DEJABUG_OIDC_NAME: z.string().optional(),
  DEJABUG_GITHUB_CLIENT_ID: z.string().optional(),
  DEJABUG_GITHUB_CLIENT_SECRET: z.string().optional(),
  DEJABUG_GITHUB_URL: ProviderUrl.optional(),
  DEJABUG_CLIENT_DOCUMENTS: z.enum(["on", "off"], "must be on or off").optional(),
  DEJABUG_TRUSTED_CLIENT_HOSTS: z.string().optional(),
  ...ModelSettings.shape,
});

/** Empty means unset: `dejabug gateway` drops an empty variable, but wrangler passes it on. */
function optionalVariable(isValid: (value: string) => boolean, mistake: string): z.ZodOptional<z.ZodString> {
  return z
    .string("must be a string")
    .refine((value) => value === "" || isValid(value), mistake)
    .optional();
}

/** A path is appended to it, and fetch refuses a URL with a password. */
function baseUrl(kind: z.ZodType<string>, mistake: string): z.ZodOptional<z.ZodString> {
  const isBare = (url: string): boolean => /^https?:\/\/[^\s/@?#]+(?:\/[^\s?#]*)?$/i.test(url);
  return optionalVariable((url) => kind.safeParse(url).success && isBare(url), `${mistake}, with no password or query`);
}

/** Each of these turns a provider on, and without it that provider's other variables would silently do nothing. */
const SWITCHES = [
  ["DEJABUG_ANTHROPIC_", "DEJABUG_ANTHROPIC_API_KEY"],
  ["DEJABUG_OPENAI_", "DEJABUG_OPENAI_API_KEY"],
  ["DEJABUG_COMPATIBLE_", "DEJABUG_COMPATIBLE_BASE_URL"],
] as const;

/** Finds variables that are set without another that they need. */
export function findMissingModelSettings(settings: ModelSettings): string[] {
  const given = ModelSettings.keyof().options.filter((name) => settings[name]);
  const problems = SWITCHES.flatMap(([prefix, needed]) => {
    const first = given.find((name) => name.startsWith(prefix));
    return first && !settings[needed] ? [`${first} needs ${needed}`] : [];
  });
  const model = settings.DEJABUG_COMPATIBLE_FAST_MODEL || settings.DEJABUG_COMPATIBLE_STRONG_MODEL;
  if (settings.DEJABUG_COMPATIBLE_BASE_URL && !model) {
    problems.push("DEJABUG_COMPATIBLE_BASE_URL needs DEJABUG_COMPATIBLE_FAST_MODEL or DEJABUG_COMPATIBLE_STRONG_MODEL");
  }
  return problems;
}

/** Every provider once: those that the operator listed, then the rest. */
export function providerOrder(settings: ModelSettings): ProviderName[] {
  const listed = splitList(settings.DEJABUG_MODEL_ORDER ?? "");
  const first = listed.flatMap((name) => PROVIDER_NAMES.filter((known) => known === name));
  return [...new Set([...first, ...PROVIDER_NAMES])];
}

export function modelTimeoutMs(settings: ModelSettings): number {
  return Number(settings.DEJABUG_MODEL_TIMEOUT_MS || DEFAULT_TIMEOUT_MS);
}

function splitList(order: string): string[] {
  return order.split(",").flatMap((name) => name.trim() || []);
}

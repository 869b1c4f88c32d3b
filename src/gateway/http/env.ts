import * as z from "zod";
import type { ObjectEnv } from "../../../durable-objects/env.ts";
import { Failure, type FailureCode } from "../../core/failure.ts";
import type { Principal } from "../../core/principal.ts";
import { findMissingModelSettings, OperatorSettings } from "../../core/settings.ts";

const Secret = z.string("is not set").min(32, "must have at least 32 characters");

const Settings = OperatorSettings.extend({
  DATABASE_URL: z.string("is not set").regex(/^postgres(?:ql)?:\/\//, "must start with postgres://"),
  DEJABUG_SECRET: Secret,
  /** Without one, the admin routes are off. */
  DEJABUG_ADMIN_TOKEN: Secret.optional(),
  DEJABUG_PUBLIC_URL: z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).optional(),
  /** Names one run of `npm run deploy`, so that its smoke test can tell the new version from the old. */
  DEJABUG_DEPLOYMENT: z.string().optional(),
});

/** One of these without the rest of its group is a mistake that would only show at sign-in. */
const SET_TOGETHER = [
  ["DEJABUG_OIDC_ISSUER", "DEJABUG_OIDC_CLIENT_ID"],
  ["DEJABUG_GITHUB_CLIENT_ID", "DEJABUG_GITHUB_CLIENT_SECRET"],
] as const;

export type Env = ObjectEnv & z.infer<typeof Settings>;

export interface AppEnv {
  Bindings: Env;
  Variables: { principal: Principal; requestId: string; failureCode?: FailureCode };
}

/** The part of a hono context that services may see: where a request came from, and which gateway it reached. */
export interface Incoming {
  env: Env;
  req: { raw: Request };
}

const checked = new WeakSet<Env>();

export function findSettingProblems(env: Partial<z.infer<typeof Settings>>): string[] {
  return [
    ...(Settings.safeParse(env).error?.issues ?? []).map(({ path, message }) => `${path.join(".")} ${message}`),
    ...SET_TOGETHER.filter(([a, b]) => !env[a] !== !env[b]).map(([a, b]) => `${a} and ${b} must be set together`),
    ...findMissingModelSettings(env),
  ];
}

export function checkSettings(env: Env): void {
  if (checked.has(env)) return;
  const problems = findSettingProblems(env);
  if (problems.length > 0) throw new Failure("unavailable", `This gateway is misconfigured: ${problems.join("; ")}.`);
  checked.add(env);
}

import * as z from "zod";
import type { ObjectEnv } from "../../durable-objects/env.ts";
import { Failure } from "../core/failure.ts";
import type { Principal } from "../core/principal.ts";

const Secret = z.string("is not set").min(32, "must have at least 32 characters");

const Settings = z.object({
  DATABASE_URL: z.string("is not set").regex(/^postgres(?:ql)?:\/\//, "must start with postgres://"),
  DEJABUG_SECRET: Secret,
  /** Without one, the admin routes are off. */
  DEJABUG_ADMIN_TOKEN: Secret.optional(),
  DEJABUG_PUBLIC_URL: z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).optional(),
  DEJABUG_ALLOWED_ORIGINS: z.string().optional(),
});

export type Env = ObjectEnv & z.infer<typeof Settings>;

export interface AppEnv {
  Bindings: Env;
  Variables: { principal: Principal };
}

const checked = new WeakSet<Env>();

export function checkSettings(env: Env): void {
  if (checked.has(env)) return;
  const problems = Settings.safeParse(env).error?.issues.map(({ path, message }) => `${path.join(".")} ${message}`);
  if (problems) throw new Failure("unavailable", `This gateway is misconfigured: ${problems.join("; ")}.`);
  checked.add(env);
}

import * as z from "zod";
import { LimitSettings } from "./limits.ts";
import { ModelSettings } from "./model-settings.ts";
import { ProviderUrl } from "./provider-url.ts";
import { RateSettings } from "./rate-limit.ts";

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

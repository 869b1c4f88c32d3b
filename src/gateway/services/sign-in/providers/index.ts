import type { Env } from "../../../http/env.ts";
import { github } from "./github.ts";
import { oidc } from "./oidc.ts";
import type { Provider } from "./provider.ts";

const PROVIDERS = [oidc, github];

/** Those that the operator has configured. */
export function listProviders(env: Env): Provider[] {
  return PROVIDERS.flatMap((configure) => configure(env) ?? []);
}

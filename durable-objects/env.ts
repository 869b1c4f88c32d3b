import type { LimitSettings } from "../src/core/limits.ts";
import type { RateSettings } from "../src/core/rate-limit.ts";
import type { ModelSettings } from "../src/core/settings.ts";
import type { DatabaseSettings } from "../src/db/transaction.ts";
import type { SentForms } from "./forms/sent-forms.ts";
import type { WorkspaceGate } from "./gate/workspace-gate.ts";
import type { RelayHub } from "./hub/relay-hub.ts";
import type { ProjectMemory } from "./memory/project-memory.ts";
import type { PasswordHasher } from "./passwords/password-hasher.ts";
import type { Throttle } from "./throttle/throttle.ts";

export interface ObjectEnv extends DatabaseSettings, LimitSettings, RateSettings, ModelSettings {
  PROJECT_MEMORY: DurableObjectNamespace<ProjectMemory>;
  WORKSPACE_GATE: DurableObjectNamespace<WorkspaceGate>;
  RELAY_HUB: DurableObjectNamespace<RelayHub>;
  THROTTLE: DurableObjectNamespace<Throttle>;
  PASSWORD_HASHER: DurableObjectNamespace<PasswordHasher>;
  SENT_FORMS: DurableObjectNamespace<SentForms>;
}

/** Unlike `fetch`, this can reach a self-hosted gateway's own network. Never pass it an address that a caller chose. */
export function fetchNamedByOperator(env: ObjectEnv, url: string, init?: RequestInit): Promise<Response> {
  return env.PRIVATE_NETWORK ? env.PRIVATE_NETWORK.fetch(url, init) : fetch(url, init);
}

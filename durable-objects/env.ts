import type { LimitSettings } from "../src/core/limits.ts";
import type { ModelSettings } from "../src/core/model-settings.ts";
import type { RateSettings } from "../src/core/rate-limit.ts";
import type { DatabaseSettings } from "../src/db/transaction.ts";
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
}

import { app } from "./app.ts";

export { SentForms } from "../../durable-objects/forms/sent-forms.ts";
export { WorkspaceGate } from "../../durable-objects/gate/workspace-gate.ts";
export { RelayHub } from "../../durable-objects/hub/relay-hub.ts";
export { ProjectMemory } from "../../durable-objects/memory/project-memory.ts";
export { PasswordHasher } from "../../durable-objects/passwords/password-hasher.ts";
export { Throttle } from "../../durable-objects/throttle/throttle.ts";

export default { fetch: app.fetch };

import type { StorageUsage } from "../../core/limits.ts";
import { type Caller, tenantFor } from "./caller.ts";

/** How much the workspace stores, and may. */
export function readStorage(caller: Caller): Promise<StorageUsage> {
  return tenantFor(caller).gate((gate) => gate.readStorage(caller.workspace.id));
}

import type { Tenant } from "../../../../durable-objects/tenant.ts";
import type { Teaching } from "../../../core/journal/teaching.ts";
import type { Principal } from "../../../core/principal.ts";

/** Who is asking, and since when. */
export interface Caller {
  principal: Principal;
  tenant: Tenant;
  receivedAt: number;
}

/** Passes what is in Postgres already on to a project's memory. It is safe to repeat. */
export async function teach(
  { principal, tenant, receivedAt }: Caller,
  projectId: string,
  teachings: Teaching[],
): Promise<void> {
  if (teachings.length === 0) return;
  const actor = { workspaceId: principal.workspace.id, projectId, by: principal.user };
  await tenant.memory(projectId, (memory) => memory.journal(actor, teachings, receivedAt));
}

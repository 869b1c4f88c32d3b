import { waitUntil } from "cloudflare:workers";
import { ignoreFailure } from "../../../core/failure.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { createActor } from "../choose-project.ts";

/** Counts an answer that handed over `fixes`, and does not hold it back. A plain lookup is counted as it is read. */
export function countHandover(caller: Caller, projectId: string | undefined, fixes: string[]): void {
  if (!projectId || fixes.length === 0) return;
  const actor = createActor(caller, projectId);
  const counting = tenantFor(caller).memory(projectId, (memory) => memory.countHandover(actor, fixes));
  waitUntil(counting.catch(ignoreFailure));
}

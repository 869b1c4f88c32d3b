import { unwrap } from "../../../core/failure.ts";
import { type HistoryEntry, historyOf } from "../../../core/journal/history.ts";
import type { Activity, MemoryEvent } from "../../../core/memory/events.ts";
import { latestEvents } from "../../../db/memory-events.ts";
import type { CallContext } from "../../mcp/tools/tool.ts";

const HISTORY_EVENTS = 20;

/** Oldest first, with all that has been acknowledged among them. */
export async function readLatest(
  { tenant, journal }: Pick<CallContext, "tenant" | "journal">,
  { projectId, signature }: { projectId: string; signature?: string },
  limit: number,
): Promise<MemoryEvent[]> {
  unwrap(await tenant.memory(projectId, (memory) => memory.flush()));
  const query = { workspaceId: journal.workspaceId, projectId, signatures: signature ? [signature] : undefined };
  return (await latestEvents(journal.settings, query, limit)).reverse();
}

export async function historyOfError(
  context: CallContext,
  projectId: string,
  signature: string,
): Promise<HistoryEntry[]> {
  return historyOf(await readLatest(context, { projectId, signature }, HISTORY_EVENTS));
}

/** Adds a line to an error's history, if memory holds that error and the caller may write. */
export async function noteActivity(
  { tenant, principal }: CallContext,
  projectId: string | undefined,
  signature: string | undefined,
  activity: Activity,
): Promise<void> {
  if (!projectId || !signature || !principal.scopes.includes("memory:write")) return;
  const actor = { workspaceId: principal.workspace.id, projectId, by: principal.user };
  await tenant.memory(projectId, (memory) => memory.note(actor, signature, activity), { mayRetry: false });
}

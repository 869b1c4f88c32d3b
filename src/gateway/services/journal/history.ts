import { unwrap } from "../../../core/failure.ts";
import { buildHistory, type HistoryEntry } from "../../../core/journal/history.ts";
import type { Activity, MemoryEvent } from "../../../core/memory/events.ts";
import { readLatestEvents } from "../../../db/memory-events.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { createActor } from "../choose-project.ts";

const HISTORY_EVENTS = 20;

/** A project's or an error's latest events, oldest first. The outbox is flushed first, so no acknowledged one is missing. */
export async function readLatest(
  caller: Caller,
  { projectId, signature }: { projectId: string; signature?: string },
  limit: number,
): Promise<MemoryEvent[]> {
  unwrap(await tenantFor(caller).memory(projectId, (memory) => memory.flush()));
  const query = { workspaceId: caller.workspace.id, projectId, signatures: signature ? [signature] : undefined };
  return (await readLatestEvents(caller.env, query, limit)).reverse();
}

export async function readErrorHistory(caller: Caller, projectId: string, signature: string): Promise<HistoryEntry[]> {
  return buildHistory(await readLatest(caller, { projectId, signature }, HISTORY_EVENTS));
}

/** Adds a line to an error's history, if memory holds that error and the caller may write. */
export async function noteActivity(
  caller: Caller,
  projectId: string | undefined,
  signature: string | undefined,
  activity: Activity,
): Promise<void> {
  if (!projectId || !signature || !caller.scopes.includes("memory:write")) return;
  const actor = createActor(caller, projectId);
  await tenantFor(caller).memory(projectId, (memory) => memory.note(actor, signature, activity), { mayRetry: false });
}

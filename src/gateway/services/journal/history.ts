import * as z from "zod";
import { Failure, unwrap } from "../../../core/failure.ts";
import { parseLogProjectId } from "../../../core/ids.ts";
import {
  buildSuggestions,
  buildTelemetry,
  type DetectedPattern,
  detectPatterns,
  listEncounters,
  Pattern,
  Telemetry,
} from "../../../core/insights/patterns.ts";
import { buildHistory, type HistoryEntry } from "../../../core/journal/history.ts";
import { ignoreLimit } from "../../../core/limits.ts";
import type { Activity, MemoryEvent } from "../../../core/memory/events.ts";
import type { Feedback, ListedLog, Position } from "../../../db/activity.ts";
import * as rows from "../../../db/activity.ts";
import { readLatestEvents } from "../../../db/memory-events.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { createActor } from "../choose-project.ts";

export type { Outcome, Position } from "../../../db/activity.ts";

const HISTORY_EVENTS = 20;

export const EVENTS_READ = 2_000;

type EventSource = { projectId: string; signature?: string };

/** A project's or an error's latest events, oldest first. The outbox is flushed first, so no acknowledged one is missing. */
export async function readLatest(caller: Caller, source: EventSource, limit: number): Promise<MemoryEvent[]> {
  const { projectId, signature } = source;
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
  await tenantFor(caller)
    .write(projectId, activity, (memory) => memory.note(actor, signature, activity), { mayRetry: false })
    .catch(ignoreLimit);
}

export const Patterns = z.object({
  patterns: z
    .array(Pattern)
    .describe(
      "Regressions, recurring errors, hot files and clusters, up to five of each. `count` is for all of a pattern's `errors` together, and `error` is the latest.",
    ),
  suggestions: z
    .array(z.object({ patterns: z.array(z.number()), text: z.string() }))
    .describe("What would prevent them. Each names its patterns by position, from 1."),
  telemetry: Telemetry.describe(
    "Of the project's latest 2,000 events. `fixRate` is the percentage of errors with a confirmed fix, and `memoryHitRate` that of `debug_error` calls which memory answered.",
  ),
});

type FoundPatterns = Omit<z.infer<typeof Patterns>, "patterns"> & { patterns: DetectedPattern[] };

/** A project with no id has stored nothing yet. */
export async function findPatterns(caller: Caller, projectId: string | undefined): Promise<FoundPatterns> {
  const events = projectId ? await readLatest(caller, { projectId }, EVENTS_READ) : [];
  const signatures = [...new Set(events.map(({ signature }) => signature))];
  const briefs = projectId ? await tenantFor(caller).memory(projectId, (memory) => memory.readBriefs(signatures)) : [];
  const encounters = listEncounters(events, briefs);
  const patterns = detectPatterns(encounters);
  return { patterns, suggestions: buildSuggestions(patterns), telemetry: buildTelemetry(events, encounters) };
}

/** The workspace's `debug_error` calls and failed runs, newest first. */
export function listLogs(caller: Caller, after: Position | undefined, limit: number): Promise<ListedLog[]> {
  return rows.listLogs(journalFor(caller), after, limit);
}

/** What agents said of the answers, newest first. */
export function listFeedback(caller: Caller, after: Position | undefined, limit: number): Promise<Feedback[]> {
  return rows.listFeedback(journalFor(caller), after, limit);
}

export async function requireLog(caller: Caller, id: string): Promise<rows.WholeLog> {
  const log = parseLogProjectId(id) && (await rows.findLog(journalFor(caller), id));
  if (!log) throw new Failure("not_found", "This workspace has no such debug log. Its error may have been forgotten.");
  return log;
}

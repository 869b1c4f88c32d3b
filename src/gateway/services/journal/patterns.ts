import * as z from "zod";
import {
  buildSuggestions,
  buildTelemetry,
  detectPatterns,
  listEncounters,
  Pattern,
  Telemetry,
} from "../../../core/insights/patterns.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { readLatest } from "./history.ts";

export const EVENTS_READ = 2_000;

export const Patterns = z.object({
  patterns: z.array(Pattern).describe("Regressions, recurring errors, hot files and clusters, up to five of each."),
  suggestions: z
    .array(z.object({ patterns: z.array(z.number()), text: z.string() }))
    .describe("What would prevent them. Each names its patterns by position, from 1."),
  telemetry: Telemetry.describe(
    "Of the project's latest 2,000 events. `fixRate` is the percentage of errors with a confirmed fix, and `memoryHitRate` that of `debug_error` calls which memory answered.",
  ),
});

/** A project with no id has stored nothing yet. */
export async function findPatterns(caller: Caller, projectId: string | undefined): Promise<z.infer<typeof Patterns>> {
  const events = projectId ? await readLatest(caller, { projectId }, EVENTS_READ) : [];
  const signatures = [...new Set(events.map(({ signature }) => signature))];
  const briefs = projectId ? await tenantFor(caller).memory(projectId, (memory) => memory.readBriefs(signatures)) : [];
  const encounters = listEncounters(events, briefs);
  const patterns = detectPatterns(encounters);
  return { patterns, suggestions: buildSuggestions(patterns), telemetry: buildTelemetry(events, encounters) };
}

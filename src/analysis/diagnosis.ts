import * as z from "zod";
import { ENGINES } from "../core/memory/events.ts";
import { Lookup, lookUp, type MemoryReader, type Query } from "../core/memory/lookup.ts";
import { isTrusted, RememberedFix } from "../core/memory/recollection.ts";
import { MEMORY_STATES } from "../core/memory/record.ts";
import { RunReport } from "../core/protocol/debugging.ts";
import { Unread } from "../core/protocol/evidence.ts";
import type { Evidence } from "./evidence.ts";
import { fitSources, SourceWindow } from "./source-windows.ts";

/** Of an answer's 16,000 characters, what memory, fixes, values and source may take together. */
const FINDINGS_CHARS = 12_000;

const Edit = z.object({ file: z.string(), old_string: z.string(), new_string: z.string() });

export const Diagnosis = z.object({
  debug_log_id: z.string().describe("Names this answer in `report_outcome`."),
  engine: z
    .enum(ENGINES)
    .describe("`memory` when a stored fix is offered, `evidence` when the cause is yours to find."),
  root_cause: z.string().nullable().describe("Null when unknown. It is never guessed."),
  fixes: z
    .array(RememberedFix.extend({ rank: z.number(), edits: z.array(Edit) }))
    .describe("Fixes to try, best first."),
  memory: Lookup,
  state_now: z.enum(MEMORY_STATES).describe("The state with this sighting counted."),
  values: RunReport.optional().describe("What `debug_probe` returns for `reproCommand`, when the relay may run it."),
  sources: z.array(SourceWindow).describe("Numbered source around each failing line, innermost first."),
  local_files_read: z.array(z.string()).describe("Every file that the relay read for this answer."),
  files_not_read: z
    .array(Unread)
    .optional()
    .describe("Files that the error names and the relay did not read, and why."),
  notes: z.array(z.string()),
});
export type Diagnosis = z.infer<typeof Diagnosis>;

export type Findings = Omit<Diagnosis, "debug_log_id" | "state_now">;

/** What can be said of an error from memory and evidence. */
export function diagnose(query: Query, reader: MemoryReader, evidence: Evidence, now: number): Findings {
  const memory = lookUp(query, reader, now);
  const fixes =
    memory.fix && isTrusted(reader.record(query.signature), now) ? [{ rank: 1, ...memory.fix, edits: [] }] : [];
  return {
    engine: fixes.length > 0 ? "memory" : "evidence",
    root_cause: null,
    fixes,
    memory,
    values: evidence.values,
    sources: fitSources(evidence.sources, FINDINGS_CHARS - JSON.stringify([memory, fixes, evidence.values]).length),
    local_files_read: evidence.filesRead,
    files_not_read: evidence.unread.length > 0 ? evidence.unread : undefined,
    notes: evidence.notes,
  };
}

/** An answer as it may wait on disk for its caller. A program's values are never stored. */
export function withoutValues({ values, ...diagnosis }: Diagnosis): Diagnosis {
  const lost = "The values from reproCommand were not kept for this retry. Call debug_probe to see them.";
  return values ? { ...diagnosis, notes: [...diagnosis.notes, lost] } : diagnosis;
}

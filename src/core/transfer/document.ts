import * as z from "zod";
import { Failure } from "../failure.ts";
import { RECORDER_VERSIONS, RecorderCommand, RecorderFix, RecorderPreset, RecorderSession } from "./recorder.ts";
import { type Invalid, isInvalid, type JournalLine, type Kind, type PositionedRow, readRow } from "./rows.ts";
import { convertEntry, PackEntry } from "./toolkit.ts";

// A document is a recorder's export or a toolkit's pack: one JSON object, with lists of rows.

/** A document's top-level fields. A list may be given empty, since only its presence is checked. */
export type Outline = Record<string, unknown>;

export interface Document {
  format: "recorder" | "toolkit";
  format_version: number;
  schema_version: number;
  /** The lists that it has, each after those that it refers to. */
  lists: string[];
  /** When a pack's entries count as made. */
  at: number;
}

const RECORDER_LISTS: Record<string, { kind: Kind; schema: z.ZodType<JournalLine> }> = {
  sessions: { kind: "session", schema: RecorderSession },
  fixes: { kind: "fix", schema: RecorderFix },
  commands: { kind: "command", schema: RecorderCommand },
  saved_search_presets: { kind: "preset", schema: RecorderPreset },
};

const Versions = z.object({ format_version: z.int().min(1).default(1), schema_version: z.int().min(1) });

/** Tells which format a document is in, or why it cannot be imported. One that is cut short may lack its later lists. */
export function identifyDocument(outline: Outline, now: number, isWhole = true): Document {
  if ("entries" in outline && !("sessions" in outline)) return identifyPack(outline, now);
  const { format, format_version } = outline;
  if (typeof format_version === "number" && format_version > RECORDER_VERSIONS.format_version)
    throw incompatible(`This export has format_version ${format_version}, and only 1 and 2 can be imported.`);
  if (format === "summary") throw invalid('A summary cannot be imported. Export again with format "json".');
  if (!("sessions" in outline))
    throw invalid("This is neither an export of debug-recorder-mcp, with sessions, nor a pack, with entries.");
  const versions = readRow(Versions, outline);
  if (isInvalid(versions)) throw invalid(`This export cannot be imported: ${versions.invalid}.`);

  const names = Object.keys(RECORDER_LISTS);
  const isOptional = (name: string): boolean =>
    !isWhole || (name === "saved_search_presets" && versions.format_version === 1);
  const lacking = names.find((name) => (name in outline ? !Array.isArray(outline[name]) : !isOptional(name)));
  if (lacking) throw invalid(`This export has no list of ${lacking}. Pass all that export_sessions gave.`);
  return { format: "recorder", ...versions, lists: names.filter((name) => name in outline), at: now };
}

/** The rows that one item of a list stands for, checked and redacted. */
export function parseRows(
  { at }: Document,
  projectId: string,
  { list, index, value }: { list: string; index: number; value: unknown },
): PositionedRow<JournalLine | Invalid>[] {
  const position = `${list}[${index}]`;
  const recorded = RECORDER_LISTS[list];
  if (recorded) return [{ position, kind: recorded.kind, row: readRow(recorded.schema, value) }];
  const entry = readRow(PackEntry, value);
  if (isInvalid(entry)) return [{ position, kind: "session", row: entry }];
  // Entries have no times, so adding the index is what keeps their fixes in order.
  return convertEntry(entry, projectId, at + index).map((row) => ({ position, kind: row.kind, row }));
}

function identifyPack({ version, entries, exportedAt }: Outline, now: number): Document {
  if (typeof version !== "string" || !/^\d{1,4}(?:\.\d{1,4}){0,2}$/.test(version))
    throw invalid('This pack has no version, such as "1.0".');
  if (Number.parseInt(version, 10) !== 1)
    throw incompatible(`This pack is of version ${version}, and only 1.x can be imported.`);
  if (!Array.isArray(entries)) throw invalid("This pack's entries are not a list.");
  const exported = typeof exportedAt === "string" ? Date.parse(exportedAt) : Number.NaN;
  const at = exported >= 0 && exported < now ? exported : now;
  return { format: "toolkit", format_version: 1, schema_version: 1, lists: ["entries"], at };
}

function invalid(message: string): Failure {
  return new Failure("IMPORT_INVALID", message);
}

function incompatible(problem: string): Failure {
  return new Failure("IMPORT_INCOMPATIBLE", `${problem} Update Dejabug, or export with an older version.`);
}

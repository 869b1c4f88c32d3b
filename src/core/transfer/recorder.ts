import * as z from "zod";
import { CommandRow, FixRow, PresetRow, SessionRow, Tags } from "../journal/rows.ts";
import { parseJson } from "../json.ts";
import type { JournalLine } from "./rows.ts";

// debug-recorder-mcp's export.

export const RECORDER_VERSIONS = { format_version: 2, schema_version: 4 } as const;

const TagsAsText = z.preprocess(
  (tags) => (typeof tags === "string" ? (parseJson(z.unknown(), tags) ?? tags) : tags),
  Tags.default([]),
);

export const RecorderSession = SessionRow.extend({ tags: TagsAsText }).transform(
  (row): JournalLine => ({
    ...row,
    kind: "session",
    chain: null,
    // Format 1 has no closed_at.
    closed_at: row.status === "open" ? null : (row.closed_at ?? row.updated_at),
  }),
);

export const RecorderFix = FixRow.extend({ worked: z.literal([0, 1, false, true]) }).transform(
  (row): JournalLine => ({ ...row, kind: "fix", worked: Boolean(row.worked) }),
);

export const RecorderCommand = CommandRow.transform((row): JournalLine => ({ ...row, kind: "command" }));

export const RecorderPreset = PresetRow.omit({ limit: true })
  .extend({ limit_value: PresetRow.shape.limit })
  .transform(({ limit_value, ...row }): JournalLine => ({ ...row, kind: "preset", limit: limit_value }));

interface JournalRows {
  sessions: SessionRow[];
  fixes: FixRow[];
  commands: CommandRow[];
  presets: PresetRow[];
}

type RecorderLists = Record<"sessions" | "fixes" | "commands" | "saved_search_presets", object[]>;

export function recorderHead(now: number): Record<string, string | number> {
  return { format: "json", exported_at: new Date(now).toISOString(), ...RECORDER_VERSIONS };
}

export function toRecorder({ sessions, fixes, commands, presets }: JournalRows): RecorderLists {
  return {
    sessions: sessions.map((row) => ({ ...pickFields(SessionRow, row), tags: JSON.stringify(row.tags) })),
    fixes: fixes.map((row) => ({ ...pickFields(FixRow, row), worked: Number(row.worked) })),
    commands: commands.map((row) => pickFields(CommandRow, row)),
    saved_search_presets: presets.map(({ limit, ...row }) => ({ ...row, limit_value: limit })),
  };
}

/** A stored row also has fields of ours, such as its author. */
function pickFields({ shape }: z.ZodObject, row: object): object {
  return Object.fromEntries(Object.entries(row).filter(([name]) => name in shape));
}

import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { Stats } from "../../../../core/journal/stats.ts";
import { parseJson } from "../../../../core/json.ts";
import { AnyHeader } from "../../../../core/transfer/backup.ts";
import type { Outline } from "../../../../core/transfer/document.ts";
import { findProjectFilter } from "../../../services/journal/sessions.ts";
import { exportDocument, exportSummary, importDocument } from "../../../services/transfer/documents.ts";
import { collectNotes, projectFields } from "../shared/answers.ts";
import { projectParameters } from "../shared/parameters.ts";
import { defineTool, type Tool } from "../shared/tool.ts";
import { narrowing, READS, WRITES } from "./shared.ts";

const ERRORS_LISTED = 100;

const Rows = z.array(z.looseObject({}));
const Payload = z.looseObject({});
const JournalCounts = z.object({ sessions: z.number(), fixes: z.number(), commands: z.number(), presets: z.number() });

const exportSessions = defineTool({
  ...READS,
  form: "export",
  name: "export_sessions",
  title: "Export the journal",
  description: "Export the journal: json (debug-recorder-mcp's backup), a summary, or a debug-toolkit pack.",
  input: z.strictObject({
    format: z.enum(["json", "summary", "toolkit"]).default("json"),
    cursor: z.string().optional().describe("A page's next_cursor."),
    ...narrowing,
  }),
  output: z
    .object({
      format: z.enum(["json", "summary"]),
      exported_at: z.string(),
      format_version: z.number(),
      schema_version: z.number(),
      sessions: Rows.describe("Oldest first."),
      fixes: Rows,
      commands: Rows,
      saved_search_presets: Rows.describe("They follow the last session."),
      stats: Stats.describe("Of a summary."),
      entries: Rows.describe("Of a pack, which has `version`, `name`, `description` and `exportedAt` beside them."),
      next_cursor: z.string().describe("Present while there is more. Each page can be imported alone."),
    })
    .partial(),

  async handler({ format, cursor, ...hints }, context) {
    const projectId = await findProjectFilter(context, hints);
    if (format === "summary") return exportSummary(context, projectId, cursor);
    const page = await exportDocument(context, format === "json" ? "recorder" : format, projectId, cursor);
    return { ...page.head, ...page.lists, ...(page.next_cursor && { next_cursor: page.next_cursor }) };
  },
});

const importSessions = defineTool({
  ...WRITES,
  annotations: { ...WRITES.annotations, idempotentHint: true },
  name: "import_sessions",
  title: "Import sessions",
  description: "Import a json export or a debug-toolkit pack into a project. Up to 4 MB; for more, `dejabug import`.",
  input: z.strictObject({
    // Models send an object as its JSON text, too.
    payload: z.unknown().meta({ type: "object" }),
    skip_existing: z.boolean().default(true),
    ...projectParameters,
  }),
  output: z.object({
    success: z.boolean(),
    format_version: z.number(),
    schema_version: z.number(),
    imported: JournalCounts,
    skipped: JournalCounts.describe("Rows whose ids were there already."),
    invalid: JournalCounts.describe("With `skip_existing: false`, taken ids count here, and presets are replaced."),
    errors: z.array(z.string()).describe("The position and cause of each invalid row, up to 100."),
    ...projectFields,
  }),

  async handler({ payload, skip_existing, ...hints }, context) {
    const outline = parsePayload(payload);
    const { document, tally, errors, project, note } = await importDocument(context, outline, hints, skip_existing);
    const unlisted = errors.length - ERRORS_LISTED;
    return {
      success: true,
      format_version: document.format_version,
      schema_version: document.schema_version,
      imported: JournalCounts.parse(tally.imported),
      skipped: JournalCounts.parse(tally.skipped),
      invalid: JournalCounts.parse(tally.invalid),
      errors: errors.slice(0, ERRORS_LISTED),
      project,
      notes: collectNotes(note, unlisted > 0 && `${unlisted} more rows are invalid. \`dejabug import\` lists all.`),
    };
  },
});

export const TRANSFER_TOOLS: Tool[] = [exportSessions, importSessions];

function parsePayload(payload: unknown): Outline {
  const start = typeof payload === "string" ? parseJson(AnyHeader, payload.trim().split("\n", 1)[0] ?? "") : payload;
  if (AnyHeader.safeParse(start).success)
    throw new Failure("IMPORT_INVALID", "This is a backup, which a person imports with `dejabug import FILE`.");
  const outline = typeof payload === "string" ? parseJson(Payload, payload.trim()) : Payload.safeParse(payload).data;
  if (outline) return outline;
  throw new Failure("IMPORT_INVALID", "payload must be the JSON object that export_sessions gave, or a pack.");
}

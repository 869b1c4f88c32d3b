import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { Stats } from "../../../../core/journal/stats.ts";
import { parseJson } from "../../../../core/json.ts";
import { batchesOf } from "../../../../core/transfer/batches.ts";
import { documentOf, type Outline, rowsOf } from "../../../../core/transfer/document.ts";
import { recorderHead } from "../../../../core/transfer/recorder.ts";
import { type Counts, count, newTally } from "../../../../core/transfer/tally.ts";
import { Place, readJournalPage } from "../../../../db/journal/export.ts";
import { readStats } from "../../../../db/journal/stats.ts";
import { cursorOf, placeOf } from "../../../services/transfer/cursor.ts";
import { documentPage } from "../../../services/transfer/export.ts";
import { importLines } from "../../../services/transfer/import.ts";
import { notesOf, projectFields, projectParameters } from "../shared/parameters.ts";
import { findTarget, useProject } from "../shared/target.ts";
import { type CallContext, defineTool, type Tool } from "../tool.ts";
import { narrowedTo, narrowing, READS, WRITES } from "./shared.ts";

/** More than debug-recorder-mcp takes in one call. */
const MAX_ROWS = 20_000;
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
    const projectId = await narrowedTo(hints, context);
    if (format === "summary") return summary(projectId, cursor, context);
    const page = await documentPage(context, format === "json" ? "recorder" : format, projectId, cursor);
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
    const outline = outlineOf(payload);
    const document = documentOf(outline, context.receivedAt);
    const lists = document.lists.map((list) => ({ list, values: z.array(z.unknown()).parse(outline[list]) }));
    if (lists.reduce((sum, { values }) => sum + values.length, 0) > MAX_ROWS)
      throw new Failure("too_large", `One call imports up to ${MAX_ROWS} rows. For more, run \`dejabug import FILE\`.`);
    const target = await findTarget(hints, context);
    const project = await useProject(target, context);

    const placed = lists.flatMap(({ list, values }) =>
      values.flatMap((value, index) => rowsOf(document, project.id, { list, index, value })),
    );
    const tally = newTally();
    const errors: string[] = [];
    for (const batch of batchesOf(placed)) {
      const rows = batch.map(({ row }) => row);
      const outcomes = await importLines(context, project.id, rows, skip_existing);
      errors.push(...batch.flatMap((row, index) => count(tally, row, outcomes[index] ?? "skipped") ?? []));
    }
    const unlisted = errors.length - ERRORS_LISTED;
    return {
      success: true,
      format_version: document.format_version,
      schema_version: document.schema_version,
      imported: ofJournal(tally.imported),
      skipped: ofJournal(tally.skipped),
      invalid: ofJournal(tally.invalid),
      errors: errors.slice(0, ERRORS_LISTED),
      project: project.name,
      notes: notesOf(target.note, unlisted > 0 && `${unlisted} more rows are invalid. \`dejabug import\` lists all.`),
    };
  },
});

export const TRANSFER_TOOLS: Tool[] = [exportSessions, importSessions];

async function summary(
  projectId: string | undefined,
  cursor: string | undefined,
  context: CallContext,
): Promise<object> {
  const [page, stats] = await Promise.all([
    readJournalPage(context.journal, { projectId, with: "nothing" }, placeOf(Place, cursor)),
    readStats(context.journal, projectId),
  ]);
  const sessions = page.sessions.map(({ id, title, status, language, error_type, created_at }) => {
    return { id, title, status, language, error_type, created_at: new Date(created_at).toISOString() };
  });
  const more = page.next && { next_cursor: cursorOf(page.next) };
  return { ...recorderHead(context.receivedAt), format: "summary", stats, sessions, ...more };
}

function outlineOf(payload: unknown): Outline {
  const outline = typeof payload === "string" ? parseJson(Payload, payload.trim()) : Payload.safeParse(payload).data;
  if (outline) return outline;
  throw new Failure("IMPORT_INVALID", "payload must be the JSON object that export_sessions gave, or a pack.");
}

function ofJournal({ sessions, fixes, commands, presets }: Counts): z.infer<typeof JournalCounts> {
  return { sessions, fixes, commands, presets };
}

import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { CHARS, storedCode, storedText, Tags } from "../../../../core/journal/rows.ts";
import * as journal from "../../../services/journal/write-sessions.ts";
import { collectNotes, projectFields } from "../shared/answers.ts";
import { projectParameters } from "../shared/parameters.ts";
import { defineTool, type Tool } from "../shared/tool.ts";
import { DELETES, fitSession, SessionFields, session_id, WRITES } from "./shared.ts";

const optional = (maxChars: number) => storedText(maxChars).optional();
const success = z.boolean();
const confirm = z.boolean().optional().describe("Must be true.");

const startSession = defineTool({
  ...WRITES,
  name: "start_debug_session",
  title: "Start a session",
  description:
    "Open a journal session for a bug. Given its error, the fix that works is what lookup_error then returns.",
  input: z.strictObject({
    title: storedText(CHARS.title, 1).describe("Up to 200 characters."),
    description: optional(CHARS.long),
    error_message: optional(CHARS.long),
    error_type: optional(CHARS.label),
    stack_trace: optional(CHARS.huge),
    environment: optional(CHARS.short),
    language: optional(CHARS.label),
    framework: optional(CHARS.label),
    tags: Tags.optional(),
    debugLogId: z.string().trim().optional().describe("From debug_error, to name the error."),
    sessionId: z.string().trim().optional().describe("From debug_investigate, likewise."),
    ...projectParameters,
  }),
  output: z.object({ success, session_id: z.string(), message: z.string(), ...projectFields }),

  async handler(args, context) {
    const { id, project, note } = await journal.startSession(context, args);
    const message = "The session is open. Record what you try with add_fix and record_command.";
    return { success: true, session_id: id, message, project, notes: collectNotes(note) };
  },
});

const addFix = defineTool({
  ...WRITES,
  name: "add_fix",
  title: "Record a fix",
  description: "Record a fix that was tried. One that worked resolves the session.",
  input: z.strictObject({
    session_id,
    description: storedCode(CHARS.long, 1),
    code_snippet: storedCode(CHARS.huge).optional(),
    worked: z.boolean().optional().describe("false warns others off it. Leave out if unknown."),
    notes: optional(CHARS.long),
    ...projectParameters,
  }),
  output: z.object({ success, fix_id: z.string(), resolved: z.boolean().describe("Whether this fix resolved it.") }),

  async handler(args, context) {
    return { success: true, fix_id: await journal.addFix(context, args), resolved: args.worked ?? false };
  },
});

const recordCommand = defineTool({
  ...WRITES,
  name: "record_command",
  title: "Record a command",
  description: "Record a command that you ran, and what it printed. It runs nothing.",
  input: z.strictObject({
    session_id,
    command: storedCode(CHARS.long, 1),
    output: optional(CHARS.huge).describe("Up to 100,000 characters."),
    exit_code: z.int().optional(),
    ...projectParameters,
  }),
  output: z.object({ success, command_id: z.string() }),

  handler: async (args, context) => ({ success: true, command_id: await journal.recordCommand(context, args) }),
});

const Changed = z.object({ success, session: SessionFields });

const updateSession = defineTool({
  ...WRITES,
  name: "update_session",
  title: "Edit a session",
  description: "Replace a session's title, description or tags.",
  input: z.strictObject({
    session_id,
    title: storedText(CHARS.title, 1).optional(),
    description: optional(CHARS.long),
    tags: Tags.optional(),
    ...projectParameters,
  }),
  output: Changed,

  async handler({ session_id, title, description, tags }, context) {
    if (!title && !description && !tags) throw new Failure("invalid_argument", "Pass title, description or tags.");
    const session = await journal.changeSession(context, session_id, (before) => ({
      title: title ?? before.title,
      description: description ?? before.description,
      tags: tags ?? before.tags,
    }));
    return { success: true, session: fitSession(session) };
  },
});

const closeSession = defineTool({
  ...WRITES,
  name: "close_session",
  title: "Close a session",
  description: "Close a session. The summary is added to its description.",
  input: z.strictObject({
    session_id,
    status: z.enum(["resolved", "abandoned"]),
    summary: optional(CHARS.long),
    ...projectParameters,
  }),
  output: Changed,

  async handler({ session_id, status, summary }, context) {
    return { success: true, session: fitSession(await journal.closeSession(context, session_id, status, summary)) };
  },
});

const deleteSession = defineTool({
  ...DELETES,
  name: "delete_session",
  title: "Delete a session",
  description: "Delete a session for everyone, with its fixes, its commands and what it taught memory.",
  input: z.strictObject({ session_id, confirm, ...projectParameters }),
  output: z.object({ success, session_id: z.string() }),

  async handler({ session_id, confirm }, context) {
    if (!confirm) throw new Failure("CONFIRMATION_REQUIRED", "This cannot be undone. To do it, add confirm: true.");
    await journal.deleteSession(context, session_id);
    return { success: true, session_id };
  },
});

export const WRITE_TOOLS: Tool[] = [startSession, addFix, recordCommand, closeSession, updateSession, deleteSession];

import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { CHARS, storedText, Tags } from "../../../../core/journal/rows.ts";
import * as journal from "../../../services/journal/write-sessions.ts";
import { projectParameters } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";
import { DELETES, fitSession, SessionFields, session_id, WRITES } from "./shared.ts";

const Changed = z.object({ success: z.boolean(), session: SessionFields });

export const updateSession = defineTool({
  ...WRITES,
  name: "update_session",
  title: "Edit a session",
  description: "Replace a session's title, description or tags.",
  input: z.strictObject({
    session_id,
    title: storedText(CHARS.title, 1).optional(),
    description: storedText(CHARS.long).optional(),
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

export const closeSession = defineTool({
  ...WRITES,
  name: "close_session",
  title: "Close a session",
  description: "Close a session. The summary is added to its description.",
  input: z.strictObject({
    session_id,
    status: z.enum(["resolved", "abandoned"]),
    summary: storedText(CHARS.long).optional(),
    ...projectParameters,
  }),
  output: Changed,

  async handler({ session_id, status, summary }, context) {
    return { success: true, session: fitSession(await journal.closeSession(context, session_id, status, summary)) };
  },
});

export const deleteSession = defineTool({
  ...DELETES,
  name: "delete_session",
  title: "Delete a session",
  description: "Delete a session for everyone, with its fixes, its commands and what it taught memory.",
  input: z.strictObject({
    session_id,
    confirm: z.boolean().optional().describe("Must be true."),
    ...projectParameters,
  }),
  output: z.object({ success: z.boolean(), session_id: z.string() }),

  async handler({ session_id, confirm }, context) {
    if (!confirm) throw new Failure("CONFIRMATION_REQUIRED", "This cannot be undone. To do it, add confirm: true.");
    await journal.deleteSession(context, session_id);
    return { success: true, session_id };
  },
});

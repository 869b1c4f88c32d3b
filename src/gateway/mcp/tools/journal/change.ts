import * as z from "zod";
import { Failure, unwrap } from "../../../../core/failure.ts";
import { CHARS, kept, type StoredSession, Tags } from "../../../../core/journal/rows.ts";
import { deleteSession as deleteRows, replaceSession, withEntries } from "../../../../db/journal/sessions.ts";
import { projectParameters } from "../shared/parameters.ts";
import { type CallContext, defineTool } from "../tool.ts";
import { DELETES, fittedFieldsOf, requireSession, SessionFields, session_id, WRITES } from "./shared.ts";

const ATTEMPTS = 5;

const Changed = z.object({ success: z.boolean(), session: SessionFields });

export const updateSession = defineTool({
  ...WRITES,
  name: "update_session",
  title: "Edit a session",
  description: "Replace a session's title, description or tags.",
  input: z.strictObject({
    session_id,
    title: kept(CHARS.title, 1).optional(),
    description: kept(CHARS.long).optional(),
    tags: Tags.optional(),
    ...projectParameters,
  }),
  output: Changed,

  async handler({ session_id, title, description, tags }, context) {
    if (!title && !description && !tags) throw new Failure("invalid_argument", "Pass title, description or tags.");
    return change(session_id, context, (session) => ({
      title: title ?? session.title,
      description: description ?? session.description,
      tags: tags ?? session.tags,
    }));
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
    summary: kept(CHARS.long).optional(),
    ...projectParameters,
  }),
  output: Changed,

  handler: ({ session_id, status, summary }, context) =>
    change(session_id, context, ({ description, closed_at }, now) => ({
      status,
      closed_at: closed_at ?? now,
      description: summary ? withSummary(description, summary) : description,
    })),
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
    const { tenant, principal, journal } = context;
    const { project_id: projectId, signature } = await requireSession(session_id, context);
    const actor = { workspaceId: principal.workspace.id, projectId, by: principal.user };
    // The row goes last, so that a deletion that fails halfway can be sent again.
    if (signature) unwrap(await tenant.memory(projectId, (memory) => memory.unjournal(actor, signature, session_id)));
    await deleteRows(journal, session_id);
    return { success: true, session_id };
  },
});

export async function change(
  id: string,
  context: CallContext,
  decide: (session: StoredSession, now: number) => Partial<StoredSession>,
): Promise<z.infer<typeof Changed>> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = await requireSession(id, context);
    // Always later than before, since that is how one change notices another.
    const now = Math.max(Date.now(), before.updated_at + 1);
    const after = { ...before, ...decide(before, now), updated_at: now };
    if (await replaceSession(context.journal, before, after))
      return { success: true, session: fittedFieldsOf(await withEntries(context.journal, after)) };
  }
  throw new Failure("unavailable", "Others are changing this session just now. Send the call again.");
}

function withSummary(description: string | null, summary: string): string {
  const ending = `Resolution Summary: ${summary}`;
  if (description?.endsWith(ending)) return description;
  const whole = description ? `${description}\n\n${ending}` : ending;
  if (whole.length <= CHARS.long) return whole;
  throw new Failure(
    "too_large",
    `With this summary the description would have ${whole.length} characters, and the limit is ${CHARS.long}. Shorten either.`,
  );
}

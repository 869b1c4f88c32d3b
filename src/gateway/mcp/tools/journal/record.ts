import * as z from "zod";
import { isCurrent } from "../../../../core/errors/signature/sign.ts";
import { Failure } from "../../../../core/failure.ts";
import { signatureOfSession } from "../../../../core/ids.ts";
import { CHARS, kept, keptCode, type StoredSession, Tags } from "../../../../core/journal/rows.ts";
import { errorOf, ofFix, ofStored } from "../../../../core/journal/teaching.ts";
import { insertEntry, insertSession } from "../../../../db/journal/sessions.ts";
import { teach } from "../../../services/journal/teach.ts";
import { errorOfLog, findSignature } from "../shared/log.ts";
import { notesOf, projectFields, projectParameters } from "../shared/parameters.ts";
import { findTarget, useProject } from "../shared/target.ts";
import { defineTool } from "../tool.ts";
import { requireSession, session_id, unknownSession, WRITES } from "./shared.ts";

const optional = (maxChars: number) => kept(maxChars).optional();
export const BLANK = {
  description: null,
  error_message: null,
  error_type: null,
  stack_trace: null,
  environment: null,
  language: null,
  framework: null,
  tags: [],
  status: "open",
  closed_at: null,
  chain: null,
} satisfies Partial<StoredSession>;
const success = z.boolean();

export const startDebugSession = defineTool({
  ...WRITES,
  name: "start_debug_session",
  title: "Start a session",
  description:
    "Open a journal session for a bug. Given its error, the fix that works is what lookup_error then returns.",
  input: z.strictObject({
    title: kept(CHARS.title, 1).describe("Up to 200 characters."),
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

  async handler({ debugLogId, sessionId, project: named, projectRoot, ...given }, context) {
    const ofLog = debugLogId === undefined ? undefined : await errorOfLog(debugLogId, context);
    const investigated = sessionId && signatureOfSession(sessionId);
    if (sessionId && !investigated)
      throw new Failure("not_found", "sessionId is not that of a debug_investigate answer.");
    const target = await findTarget({ project: ofLog?.projectId ?? named, projectRoot }, context);
    const project = await useProject(target, context);

    const now = Date.now();
    const row = { ...BLANK, ...given, id: crypto.randomUUID(), created_at: now, updated_at: now };
    const byId = investigated && (await findSignature(context.tenant, project.id, investigated));
    const signature = ofLog?.signature ?? byId ?? errorOf(row)?.errors[0].signature ?? null;
    const session: StoredSession = { ...row, signature, project_id: project.id, author: context.principal.user.email };
    await insertSession(context.journal, session);
    await teach(context, project.id, [ofStored(session) ?? []].flat());
    return {
      success: true,
      session_id: session.id,
      message: "The session is open. Record what you try with add_fix and record_command.",
      project: project.name,
      notes: notesOf(target.note),
    };
  },
});

export const addFix = defineTool({
  ...WRITES,
  name: "add_fix",
  title: "Record a fix",
  description: "Record a fix that was tried. One that worked resolves the session.",
  input: z.strictObject({
    session_id,
    description: keptCode(CHARS.long, 1),
    code_snippet: keptCode(CHARS.huge).optional(),
    worked: z.boolean().optional().describe("false warns others off it. Leave out if unknown."),
    notes: optional(CHARS.long),
    ...projectParameters,
  }),
  output: z.object({ success, fix_id: z.string(), resolved: z.boolean().describe("Whether this fix resolved it.") }),

  async handler({ session_id, description, code_snippet = null, worked, notes = null }, context) {
    const session = await requireSession(session_id, context);
    const author = context.principal.user.email;
    const [id, created_at] = [crypto.randomUUID(), Date.now()];
    const fix = { id, session_id, description, code_snippet, worked: worked ?? false, notes, created_at, author };
    const about = worked === undefined ? undefined : ofStored(session);
    if (about && !isCurrent(about.signature))
      await context.tenant.memory(session.project_id, (memory) => memory.refuseIfUpgrading());
    if (!(await insertEntry(context.journal, fix))) throw unknownSession();
    if (about) await teach(context, session.project_id, [ofFix(about, fix)]);
    return { success: true, fix_id: id, resolved: fix.worked };
  },
});

export const recordCommand = defineTool({
  ...WRITES,
  name: "record_command",
  title: "Record a command",
  description: "Record a command that you ran, and what it printed. It runs nothing.",
  input: z.strictObject({
    session_id,
    command: keptCode(CHARS.long, 1),
    output: optional(CHARS.huge).describe("Up to 100,000 characters."),
    exit_code: z.int().optional(),
    ...projectParameters,
  }),
  output: z.object({ success, command_id: z.string() }),

  async handler({ session_id, command, output = null, exit_code = null }, { journal, principal }) {
    const [id, author] = [crypto.randomUUID(), principal.user.email];
    if (!(await insertEntry(journal, { id, session_id, command, output, exit_code, ran_at: Date.now(), author })))
      throw unknownSession();
    return { success: true, command_id: id };
  },
});

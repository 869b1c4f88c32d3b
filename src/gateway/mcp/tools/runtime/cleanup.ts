import * as z from "zod";
import { Failure, toResult, unwrap } from "../../../../core/failure.ts";
import { CHARS } from "../../../../core/journal/rows.ts";
import { Removal } from "../../../../core/protocol/instruments.ts";
import { type Redactor, redact, redactCode } from "../../../../core/redaction/redact.ts";
import { requireScope } from "../../../auth/scope.ts";
import { findSubject, saveDiagnosis } from "../../../services/journal/save-diagnosis.ts";
import { checkLivePages } from "../../../services/memory/outcomes.ts";
import { notesOf, projectFields, projectParameters, sessionId, storable } from "../shared/parameters.ts";
import { findCheckoutToRun, findTarget, useProject } from "../shared/target.ts";
import { defineTool } from "../tool.ts";

/** An agent often sends an empty string for what it does not know. */
const optional = (redactor: Redactor): z.ZodOptional<z.ZodType<string | undefined, string>> =>
  z
    .string()
    .transform((text) => (text.trim() ? text : undefined))
    .pipe(storable(CHARS.short, redactor).optional())
    .optional();
const told = optional(redact);

export const debugCleanup = defineTool({
  name: "debug_cleanup",
  title: "Remove log lines",
  toolset: "runtime",
  scope: "relay",
  description: "Remove all that debug_instrument wrote, and save the diagnosis for debug_recall and lookup_error.",
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.strictObject({
    diagnosis: told,
    rootCause: z
      .strictObject({ trigger: told, errorFile: told, causeFile: told, fixDescription: optional(redactCode) })
      .optional(),
    sessionId: sessionId.describe("Names the error. A debug_log_id will do."),
    ...projectParameters,
  }),
  output: z.object({
    ...Removal.partial().shape,
    verified: z.boolean().describe("Whether a second search found no marker in the working tree."),
    savedToMemory: z
      .boolean()
      .describe("Whether a diagnosis was saved. If one was given and was not, `notes` says why."),
    session_id: z.string().optional().describe("The journal session that holds it."),
    ...projectFields,
  }),

  async handler({ diagnosis, rootCause = {}, sessionId, ...hints }, context) {
    const { tenant, principal } = context;
    // Neither half may hold up the other: markers go while Postgres is down, and a diagnosis is kept with no relay.
    const subject = await toResult(() => findSubject(context, sessionId));
    const where = { ...hints, project: hints.project ?? (subject.ok ? subject.value.projectId : undefined) };
    const target = await findTarget(where, context);
    const removal = await toResult(async () => {
      const { checkout } = await findCheckoutToRun(where, context);
      return tenant.relay(principal.user.id, checkout.relayId, "remove_instruments", {});
    });

    const hasLesson = [diagnosis, ...Object.values(rootCause)].some(Boolean);
    const saving = hasLesson
      ? await toResult(async () => {
          requireScope(principal, "memory:write", "Saving it");
          const about = unwrap(subject);
          const projectId = about.projectId ?? (await useProject(target, context)).id;
          return saveDiagnosis(context, { ...about, projectId }, { diagnosis, ...rootCause });
        })
      : undefined;
    const unsaved = saving && !saving.ok && `The diagnosis was not saved. ${saving.error.message}`;
    if (!removal.ok && !saving?.ok)
      throw new Failure(removal.error.code, notesOf(removal.error.message, unsaved)?.join(" ") ?? "");

    const saved = saving?.ok ? saving.value : undefined;
    if (saved?.signature && rootCause.fixDescription) await checkLivePages(context, saved.project_id);
    const found = removal.ok ? removal.value : undefined;
    return {
      ...found,
      verified: found?.left.length === 0,
      savedToMemory: saved !== undefined,
      session_id: saved?.id,
      project: target.project.name,
      notes: notesOf(
        target.note,
        !removal.ok && `No marker was removed. ${removal.error.message} \`dejabug cleanup\` does it offline.`,
        Boolean(found?.staged.length) && "The files under staged must be added to git again before a commit.",
        unsaved,
        saved?.signature === null &&
          "No error was named, so debug_recall finds this and lookup_error does not. To name one, pass a debug_log_id or debug_investigate's sessionId as sessionId.",
      ),
    };
  },
});

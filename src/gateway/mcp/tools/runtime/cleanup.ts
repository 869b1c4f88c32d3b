import * as z from "zod";
import { CHARS } from "../../../../core/journal/rows.ts";
import { Removal } from "../../../../core/protocol/instruments.ts";
import { type Redactor, redact, redactCode } from "../../../../core/redaction/redact.ts";
import { cleanUp } from "../../../services/runtime/cleanup.ts";
import { collectNotes, projectFields, projectParameters, sessionId, storable } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";

/** An agent often sends an empty string for what it does not know. */
const optional = (redactor: Redactor): z.ZodOptional<z.ZodType<string | undefined, string>> =>
  z
    .string()
    .transform((text) => (text.trim() ? text : undefined))
    .pipe(storable(CHARS.short, redactor).optional())
    .optional();
const prose = optional(redact);

export const debugCleanup = defineTool({
  name: "debug_cleanup",
  title: "Remove log lines",
  toolset: "runtime",
  scope: "relay",
  description: "Remove all that debug_instrument wrote, and save the diagnosis for debug_recall and lookup_error.",
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.strictObject({
    diagnosis: prose,
    rootCause: z
      .strictObject({ trigger: prose, errorFile: prose, causeFile: prose, fixDescription: optional(redactCode) })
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
    const { choice, removal, saved, unsavedNote } = await cleanUp(context, hints, sessionId, {
      diagnosis,
      ...rootCause,
    });
    const found = removal.ok ? removal.value : undefined;
    return {
      ...found,
      verified: found?.left.length === 0,
      savedToMemory: saved !== undefined,
      session_id: saved?.id,
      project: choice.project.name,
      notes: collectNotes(
        choice.note,
        !removal.ok && `No marker was removed. ${removal.error.message} \`dejabug cleanup\` does it offline.`,
        Boolean(found?.staged.length) && "The files under staged must be added to git again before a commit.",
        unsavedNote,
        saved?.signature === null &&
          "No error was named, so debug_recall finds this and lookup_error does not. To name one, pass a debug_log_id or debug_investigate's sessionId as sessionId.",
      ),
    };
  },
});

import * as z from "zod";
import { CHARS } from "../../../../core/journal/rows.ts";
import { INSTRUMENT_LIMITS, Removal } from "../../../../core/protocol/instruments.ts";
import { type Redactor, redact, redactCode } from "../../../../core/redaction/redact.ts";
import { shorten } from "../../../../core/text/printable.ts";
import { storable } from "../../../http/storable.ts";
import { askCheckout } from "../../../services/relays/ask.ts";
import { cleanUp } from "../../../services/runtime/cleanup.ts";
import { collectNotes, next, projectFields } from "../shared/answers.ts";
import { lineNumber, path, projectParameters, sessionId } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";

const { codeChars, hypothesisChars } = INSTRUMENT_LIMITS;
const code = z.string().trim().max(codeChars);

export const debugInstrument = defineTool({
  name: "debug_instrument",
  title: "Add a log line",
  toolset: "runtime",
  scope: "relay",
  description:
    "Write a tagged log of an expression just before a line of JS/TS, Python, Go or Rust. Needs --allow-all. For a command you can rerun, debug_probe needs no edit.",
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false },
  input: z.strictObject({
    filePath: path.min(1),
    lineNumber,
    expression: code.min(1),
    condition: code.optional(),
    hypothesis: storable(hypothesisChars).optional(),
    sessionId,
    ...projectParameters,
  }),
  output: z.object({
    markerTag: z.string().describe("Its output starts with this, in square brackets."),
    file: z.string().describe("Relative to the project root."),
    line: z.number().describe("Where the statement now is."),
    code: z.string().describe("The statement."),
    hypothesis: z.string().optional().describe("What it is meant to test."),
    ...projectFields,
    nextStep: next,
  }),

  async handler({ filePath, lineNumber: line, expression, condition, hypothesis, ...hints }, context) {
    // Redaction can make it longer.
    const shortened = hypothesis && shorten(hypothesis, hypothesisChars);
    const wanted = { file: filePath, line, expression, condition: condition || undefined, hypothesis: shortened };
    const { output: marker, project, note } = await askCheckout(context, { ...hints, filePath }, "instrument", wanted);
    return {
      markerTag: marker.id,
      file: marker.file,
      line: marker.line,
      code: marker.statement,
      hypothesis,
      project,
      notes: collectNotes(note, `What was line ${line} is now line ${line + marker.linesAdded}.`),
      nextStep: `Run the code, read the lines tagged [${marker.id}] with debug_capture, and end with debug_cleanup. For a command that you can rerun, debug_probe shows values with no edit.`,
    };
  },
});

/** An agent often sends an empty string for what it does not know. */
const unlessBlank = z.string().transform((text) => (text.trim() ? text : undefined));
const optional = (redactor: Redactor): z.ZodOptional<z.ZodType<string | undefined, string>> =>
  unlessBlank.pipe(storable(CHARS.short, redactor).optional()).optional();
const prose = optional(redact);
const fixDescription = optional(redactCode);
const RootCause = z.strictObject({ trigger: prose, errorFile: prose, causeFile: prose, fixDescription });

export const debugCleanup = defineTool({
  name: "debug_cleanup",
  title: "Remove log lines",
  toolset: "runtime",
  scope: "relay",
  description: "Remove all that debug_instrument wrote, and save the diagnosis for debug_recall and lookup_error.",
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.strictObject({
    diagnosis: prose,
    rootCause: RootCause.optional(),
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
    const finding = { diagnosis, ...rootCause };
    const { choice, removal, saved, unsavedNote } = await cleanUp(context, hints, sessionId, finding);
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

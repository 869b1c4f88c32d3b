import * as z from "zod";
import { INSTRUMENT_LIMITS } from "../../../../core/protocol/instruments.ts";
import { shorten } from "../../../../core/text/printable.ts";
import { askCheckout } from "../../../services/relays/ask.ts";
import {
  collectNotes,
  lineNumber,
  next,
  path,
  projectFields,
  projectParameters,
  sessionId,
  storable,
} from "../shared/parameters.ts";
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
    const answer = await askCheckout(context, { ...hints, filePath }, "instrument", {
      file: filePath,
      line,
      expression,
      condition: condition || undefined,
      // Redaction can make it longer.
      hypothesis: hypothesis && shorten(hypothesis, hypothesisChars),
    });
    const { output: marker, project, note } = answer;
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

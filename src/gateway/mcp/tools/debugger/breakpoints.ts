import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { ExceptionMode } from "../../../../core/protocol/debugging.ts";
import { OPERATIONS } from "../../../../core/protocol/operations.ts";
import { askTarget } from "../../../services/relays/targets.ts";
import { lineNumber, path } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";
import { answeredBy, CONFIGURES, DEBUGGER, whichTarget } from "./shared.ts";

const code = z.string().max(2_000).optional();

export const setBreakpoint = defineTool({
  ...DEBUGGER,
  name: "set_breakpoint",
  title: "Set a breakpoint",
  description: "Set a breakpoint in the source as written, by file and line or by urlRegex and lineNumber.",
  // A condition or a logpoint is code.
  annotations: { ...CONFIGURES, destructiveHint: true },
  input: z.strictObject({
    file: path.optional().describe("Relative to the project root."),
    line: lineNumber.optional().describe("Counting from 1."),
    urlRegex: z.string().max(500).optional().describe("Matches the file's URL or path."),
    lineNumber: z.int().min(0).max(99_999_999).optional().describe("Counting from 0."),
    condition: code.describe("Pause only when this is true."),
    logMessage: code.describe("Log this instead of pausing, with each {expression} filled in."),
    ...whichTarget,
  }),
  output: OPERATIONS.set_breakpoint.output.extend(answeredBy),

  async handler({ file, urlRegex, line: fromOne, lineNumber: fromZero, condition, logMessage, ...which }, context) {
    if (!file === !urlRegex) throw new Failure("invalid_argument", "Pass one of file and urlRegex.");
    const line = fromZero === undefined ? fromOne : fromZero + 1;
    if (line === undefined || (fromOne !== undefined && fromOne !== line)) {
      throw new Failure("invalid_argument", "Pass one of line, counting from 1, and lineNumber, counting from 0.");
    }
    return askTarget(context, which, "set_breakpoint", { file, urlRegex, line, condition, logMessage });
  },
});

export const removeBreakpoint = defineTool({
  ...DEBUGGER,
  name: "remove_breakpoint",
  title: "Remove a breakpoint",
  description: "Remove a breakpoint or logpoint.",
  annotations: CONFIGURES,
  input: z.strictObject({
    breakpointId: z.string().max(64).optional().describe("Default: all of them."),
    ...whichTarget,
  }),
  output: OPERATIONS.remove_breakpoint.output.extend(answeredBy),
  handler: ({ breakpointId: id, ...which }, context) => askTarget(context, which, "remove_breakpoint", { id }),
});

export const setPauseOnExceptions = defineTool({
  ...DEBUGGER,
  name: "set_pause_on_exceptions",
  title: "Pause on exceptions",
  description: "Choose which exceptions pause the program. Under a test runner, which catches them, use all.",
  annotations: CONFIGURES,
  input: z.strictObject({ state: ExceptionMode.describe("It starts as uncaught."), ...whichTarget }),
  output: OPERATIONS.set_exceptions.output.extend(answeredBy),
  handler: ({ state: mode, ...which }, context) => askTarget(context, which, "set_exceptions", { mode }),
});

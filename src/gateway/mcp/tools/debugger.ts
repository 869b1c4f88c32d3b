import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { ExceptionMode, LIMITS, type Move, TargetState } from "../../../core/protocol/debugging.ts";
import { OPERATIONS } from "../../../core/protocol/operations.ts";
import { askTarget, startTarget } from "../../services/relays/ask.ts";
import { collectNotes, projectFields } from "./shared/answers.ts";
import { lineNumber, path, projectParameters } from "./shared/parameters.ts";
import { type Annotations, defineTool, type Tool } from "./shared/tool.ts";

const DEBUGGER = { toolset: "debugger", scope: "relay" } as const;

/** Moving a program runs its code, and so does whatever is evaluated in it. */
const RUNS_CODE = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };
const CONFIGURES = { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false };
const READS = { ...CONFIGURES, readOnlyHint: true };

const targetName = z.string().regex(/^[\w .:@/-]{1,64}$/, "use up to 64 letters, digits and dashes");

/** Fourteen tools list these, so they are said briefly. */
const whichTarget = {
  name: targetName.optional().describe("Default: the last target started."),
  ...projectParameters,
};

const frame = z.int().min(0).default(0).describe("A number from the stack. Default 0, the innermost.");

const valuePath = z.string().max(1_000).optional().describe("Such as order.lines[0].");
const expression = z.string().max(2_000).describe("In the program's language.");
const breakpointId = z.string().max(64).optional().describe("Default: all of them.");

const answeredBy = { project: projectFields.project };

const word = z.string().max(8_000);
const code = z.string().max(2_000).optional();

const DEFAULT_WAIT_MS = 20_000;
const WHAT_A_PAUSE_SHOWS = "Every pause comes with its source, stack and locals.";
const STILL_RUNNING = "It is still running. Call wait_for_pause to go on waiting, or pause to see where it is.";

const output = TargetState.extend(answeredBy);
const timeoutMs = z.int().min(0).max(LIMITS.waitMs).optional().describe("Default 20000, up to 45000.");

const Launch = z.strictObject({
  cwd: path.min(1).optional(),
  command: word.min(1),
  args: z.array(word).max(200).optional(),
  env: z.record(z.string(), z.string()).optional(),
});
const Attach = z.strictObject({ port: z.int().min(1).max(65_535), page: z.string().max(2_000).optional() });

const reset = defineTool({
  ...DEBUGGER,
  name: "reset",
  title: "Start debugging",
  description:
    "Start a program under the debugger, paused at its first line, or attach to one. With neither target nor attach, start it again with its breakpoints. To see values in one call, use debug_probe.",
  annotations: RUNS_CODE,
  input: z.strictObject({
    target: Launch.optional().describe("What to run. Without args, command can be a whole line, such as npm test."),
    attach: Attach.optional().describe("The loopback inspector port of Node or Chromium, and part of the page's URL."),
    name: targetName.optional().describe("Names this target, to run up to 4 at once."),
    ...projectParameters,
  }),
  output,

  async handler({ target: launch, attach, ...which }, context) {
    if (launch && attach) throw new Failure("invalid_argument", "Pass target or attach, and not both.");
    if (!launch && !attach) return askTarget(context, which, "start_target", {});
    return startTarget(context, which, { launch, attach });
  },
});

const stop = defineTool({
  ...DEBUGGER,
  name: "stop",
  title: "Stop debugging",
  description: "Kill a launched program and its children, or release an attached one.",
  annotations: { ...RUNS_CODE, idempotentHint: true, openWorldHint: false },
  input: z.strictObject(whichTarget),
  output,
  handler: (which, context) => askTarget(context, which, "stop_target", {}),
});

const setBreakpoint = defineTool({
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

const removeBreakpoint = defineTool({
  ...DEBUGGER,
  name: "remove_breakpoint",
  title: "Remove a breakpoint",
  description: "Remove a breakpoint or logpoint.",
  annotations: CONFIGURES,
  input: z.strictObject({ breakpointId, ...whichTarget }),
  output: OPERATIONS.remove_breakpoint.output.extend(answeredBy),
  handler: ({ breakpointId: id, ...which }, context) => askTarget(context, which, "remove_breakpoint", { id }),
});

const setPauseOnExceptions = defineTool({
  ...DEBUGGER,
  name: "set_pause_on_exceptions",
  title: "Pause on exceptions",
  description: "Choose which exceptions pause the program. Under a test runner, which catches them, use all.",
  annotations: CONFIGURES,
  input: z.strictObject({ state: ExceptionMode.describe("It starts as uncaught."), ...whichTarget }),
  output: OPERATIONS.set_exceptions.output.extend(answeredBy),
  handler: ({ state: mode, ...which }, context) => askTarget(context, which, "set_exceptions", { mode }),
});

const continueTool = defineTool({
  ...DEBUGGER,
  name: "continue",
  title: "Continue",
  description: "Let the program run, and return at once. Trigger it, then call wait_for_pause.",
  annotations: RUNS_CODE,
  input: z.strictObject(whichTarget),
  output,
  handler: (which, context) => askTarget(context, which, "move_target", { move: "continue", waitMs: 0 }),
});

const getVariables = defineTool({
  ...DEBUGGER,
  name: "get_variables",
  title: "Read variables",
  description: "Read a paused frame's variables, or open one value. It runs none of the program's code.",
  annotations: READS,
  input: z.strictObject({ path: valuePath, frame, ...whichTarget }),
  output: OPERATIONS.read_variables.output.extend(answeredBy),
  handler: ({ path, frame, ...which }, context) => askTarget(context, which, "read_variables", { path, frame }),
});

const evaluate = defineTool({
  ...DEBUGGER,
  name: "evaluate",
  title: "Evaluate",
  description: "Evaluate an expression in a paused frame.",
  annotations: RUNS_CODE,
  input: z.strictObject({ expression, frame, ...whichTarget }),
  output: OPERATIONS.evaluate.output.extend(answeredBy),
  handler: ({ expression, frame, ...which }, context) => askTarget(context, which, "evaluate", { expression, frame }),
});

export const DEBUGGER_TOOLS: readonly Tool[] = [
  reset,
  stop,
  setBreakpoint,
  removeBreakpoint,
  setPauseOnExceptions,
  continueTool,
  defineMove("resume", "Resume", "resume", RUNS_CODE, `Run to the next pause. ${WHAT_A_PAUSE_SHOWS}`),
  defineMove("pause", "Pause", "pause", CONFIGURES, "Interrupt the running program."),
  defineMove(
    "wait_for_pause",
    "Wait for a pause",
    "wait",
    READS,
    "Wait for a pause, or return one that has already come.",
  ),
  defineMove("step_over", "Step over", "over", RUNS_CODE, "Run the current statement."),
  defineMove("step_into", "Step into", "into", RUNS_CODE, "Enter the next call in the project's code."),
  defineMove("step_out", "Step out", "out", RUNS_CODE, "Run until this function returns."),
  getVariables,
  evaluate,
];

/** A tool that moves a program, waits, and answers with where it stopped. */
function defineMove(name: string, title: string, move: Move, annotations: Annotations, description: string): Tool {
  return defineTool({
    ...DEBUGGER,
    name,
    title,
    description,
    annotations,
    input: z.strictObject({ timeoutMs, ...whichTarget }),
    output,
    async handler({ timeoutMs: waitMs = DEFAULT_WAIT_MS, ...which }, context) {
      const state = await askTarget(context, which, "move_target", { move, waitMs });
      return { ...state, notes: collectNotes(state.state === "running" && STILL_RUNNING, ...(state.notes ?? [])) };
    },
  });
}

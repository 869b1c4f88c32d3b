import * as z from "zod";
import { LIMITS, type Move, TargetState } from "../../../../core/protocol/debugging.ts";
import { askTarget } from "../../../services/relays/targets.ts";
import { collectNotes } from "../shared/parameters.ts";
import { defineTool, type Tool } from "../shared/tool.ts";
import { answeredBy, CONFIGURES, DEBUGGER, READS, RUNS_CODE, whichTarget } from "./shared.ts";

const DEFAULT_WAIT_MS = 20_000;
const STILL_RUNNING = "It is still running. Call wait_for_pause to go on waiting, or pause to see where it is.";

const output = TargetState.extend(answeredBy);
const timeoutMs = z.int().min(0).max(LIMITS.waitMs).optional().describe("Default 20000, up to 45000.");

/** A tool that moves a program, waits, and answers with where it stopped. */
function defineMove(
  name: string,
  title: string,
  move: Move,
  annotations: Tool["annotations"],
  description: string,
): Tool {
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

export const continueTool = defineTool({
  ...DEBUGGER,
  name: "continue",
  title: "Continue",
  description: "Let the program run, and return at once. Trigger it, then call wait_for_pause.",
  annotations: RUNS_CODE,
  input: z.strictObject(whichTarget),
  output,
  handler: (which, context) => askTarget(context, which, "move_target", { move: "continue", waitMs: 0 }),
});

export const resume = defineMove(
  "resume",
  "Resume",
  "resume",
  RUNS_CODE,
  "Run to the next pause. Every pause comes with its source, stack and locals.",
);
export const pause = defineMove("pause", "Pause", "pause", CONFIGURES, "Interrupt the running program.");
export const waitForPause = defineMove(
  "wait_for_pause",
  "Wait for a pause",
  "wait",
  READS,
  "Wait for a pause, or return one that has already come.",
);
export const stepOver = defineMove("step_over", "Step over", "over", RUNS_CODE, "Run the current statement.");
export const stepInto = defineMove(
  "step_into",
  "Step into",
  "into",
  RUNS_CODE,
  "Enter the next call in the project's code.",
);
export const stepOut = defineMove("step_out", "Step out", "out", RUNS_CODE, "Run until this function returns.");

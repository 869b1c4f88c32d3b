import * as z from "zod";
import { OPERATIONS } from "../../../../core/protocol/operations.ts";
import { askTarget } from "../../../services/relays/targets.ts";
import { defineTool } from "../shared/tool.ts";
import { answeredBy, DEBUGGER, frame, READS, RUNS_CODE, whichTarget } from "./shared.ts";

export const getVariables = defineTool({
  ...DEBUGGER,
  name: "get_variables",
  title: "Read variables",
  description: "Read a paused frame's variables, or open one value. It runs none of the program's code.",
  annotations: READS,
  input: z.strictObject({
    path: z.string().max(1_000).optional().describe("Such as order.lines[0]."),
    frame,
    ...whichTarget,
  }),
  output: OPERATIONS.read_variables.output.extend(answeredBy),
  handler: ({ path, frame, ...which }, context) => askTarget(context, which, "read_variables", { path, frame }),
});

export const evaluate = defineTool({
  ...DEBUGGER,
  name: "evaluate",
  title: "Evaluate",
  description: "Evaluate an expression in a paused frame.",
  annotations: RUNS_CODE,
  input: z.strictObject({
    expression: z.string().max(2_000).describe("In the program's language."),
    frame,
    ...whichTarget,
  }),
  output: OPERATIONS.evaluate.output.extend(answeredBy),
  handler: ({ expression, frame, ...which }, context) => askTarget(context, which, "evaluate", { expression, frame }),
});

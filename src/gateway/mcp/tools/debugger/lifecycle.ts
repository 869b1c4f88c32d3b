import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { TargetState } from "../../../../core/protocol/debugging.ts";
import { askTarget, startTarget } from "../../../services/relays/targets.ts";
import { path, projectParameters } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";
import { answeredBy, DEBUGGER, RUNS_CODE, targetName, whichTarget } from "./shared.ts";

const word = z.string().max(8_000);

export const reset = defineTool({
  ...DEBUGGER,
  name: "reset",
  title: "Start debugging",
  description:
    "Start a program under the debugger, paused at its first line, or attach to one. With neither target nor attach, start it again with its breakpoints. To see values in one call, use debug_probe.",
  annotations: RUNS_CODE,
  input: z.strictObject({
    target: z
      .strictObject({
        cwd: path.min(1).optional(),
        command: word.min(1),
        args: z.array(word).max(200).optional(),
        env: z.record(z.string(), z.string()).optional(),
      })
      .optional()
      .describe("What to run. Without args, command can be a whole line, such as npm test."),
    attach: z
      .strictObject({ port: z.int().min(1).max(65_535), page: z.string().max(2_000).optional() })
      .optional()
      .describe("The loopback inspector port of Node or Chromium, and part of the page's URL."),
    name: targetName.optional().describe("Names this target, to run up to 4 at once."),
    ...projectParameters,
  }),
  output: TargetState.extend(answeredBy),

  async handler({ target: launch, attach, ...which }, context) {
    if (launch && attach) throw new Failure("invalid_argument", "Pass target or attach, and not both.");
    if (!launch && !attach) return askTarget(context, which, "start_target", {});
    return startTarget(context, which, { launch, attach });
  },
});

export const stop = defineTool({
  ...DEBUGGER,
  name: "stop",
  title: "Stop debugging",
  description: "Kill a launched program and its children, or release an attached one.",
  annotations: { ...RUNS_CODE, idempotentHint: true, openWorldHint: false },
  input: z.strictObject(whichTarget),
  output: TargetState.extend(answeredBy),
  handler: (which, context) => askTarget(context, which, "stop_target", {}),
});

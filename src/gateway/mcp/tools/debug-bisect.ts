import * as z from "zod";
import { Bisection, Revision } from "../../../core/protocol/bisect.ts";
import { TimeoutMs } from "../../../core/protocol/debugging.ts";
import { bisectFailure } from "../../services/diagnosis/bisect.ts";
import { addProject, next, projectFields, STILL_RUNNING } from "./shared/answers.ts";
import { path, projectParameters, runParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

const NEXT: Record<Bisection["verdict"], string> = {
  passes: "If it fails for you, check that this is the same command, in the same folder.",
  flaky: "One pass will not show a fix. Look for timing, order, randomness or shared state.",
  uncommitted: "Fix those hunks, and call debug_verify.",
  commit: "Read that commit before you change it back, since it had a purpose. After a fix, call debug_verify.",
  preexisting: "Tell the user that it was failing already. To fix it, call debug_trace.",
  environment: "Check the install, services and ignored files before you edit code.",
  unknown: "Do not call it pre-existing. Call debug_trace, or try again with another good commit.",
};

export const debugBisect = defineTool({
  name: "debug_bisect",
  title: "Find what broke it",
  toolset: "core",
  scope: "relay",
  description:
    "Is this failure mine? Finds the hunk or commit that broke it, or that it is flaky. Use instead of git stash.",
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  input: z.strictObject({
    command: runParameters.command,
    cwd: path.optional(),
    good: Revision.optional().describe("A commit that passed."),
    timeoutMs: TimeoutMs.optional(),
    ...projectParameters,
  }),
  output: Bisection.extend({
    status: z.literal("pending").optional().describe("Comes in place of a verdict: send the same call again."),
    progress: z.string().optional().describe("While it is pending, the run in progress and what that is for."),
    ...projectFields,
    next,
  }),

  async handler(args, context) {
    const answer = await bisectFailure(context, args);
    const { output, project } = answer;
    if ("status" in output) return { ...output, project, next: STILL_RUNNING };
    return { ...addProject(output, answer), next: NEXT[output.verdict] };
  },
});

import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { LIMITS } from "../../../core/protocol/debugging.ts";
import { CloserLook, TraceReport } from "../../../core/protocol/trace.ts";
import { askCheckout } from "../../services/relays/ask.ts";
import { addProject, projectFields } from "./shared/answers.ts";
import { projectParameters, runParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

/** Agents copy `#12` from an answer as readily as `12`. */
const callNumber = z.preprocess(
  (sent) => (typeof sent === "string" ? Number(sent.replace(/^#/, "")) : sent),
  z.int().min(1),
);

export const debugTrace = defineTool({
  name: "debug_trace",
  title: "See what a failing run did",
  toolset: "core",
  scope: "relay",
  description:
    "Run a failing test or script, before reading code or adding prints. Returns the project's calls that led to the failure, with arguments and results, and five suspect functions. JavaScript, TypeScript, Python. To look closer, pass traceId with function, call or origin.",
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  input: z.strictObject({
    ...runParameters,
    command: runParameters.command.optional(),
    test: CloserLook.shape.test.describe("Part of a failing test's name. Default: the first."),
    traceId: z.string().max(100).optional(),
    function: CloserLook.shape.function.describe("A name or file:line: its calls in failing and passing tests."),
    call: callNumber.optional().describe("A call's number: that call, line by line."),
    origin: z.coerce.string().min(1).max(500).optional().describe("Where a value came from: total, 12.result, NaN."),
    ...projectParameters,
  }),
  output: TraceReport.extend(projectFields),

  async handler({ project, projectRoot, command, cwd, trigger, timeoutMs, traceId, ...look }, context) {
    const { test, ...closer } = look;
    const views = Object.values(closer).filter((view) => view !== undefined).length;
    if (views > 1) throw new Failure("invalid_argument", "Pass only one of function, call and origin.");
    if (traceId === undefined && (command === undefined || views > 0)) {
      throw new Failure("invalid_argument", "Pass command to record a run, or the traceId of one to look closer.");
    }
    const hints = { project, projectRoot, filePath: cwd };
    const answer =
      command !== undefined && views === 0
        ? await askCheckout(context, hints, "trace", { command, cwd, test, trigger, timeoutMs, waitMs: LIMITS.waitMs })
        : await askCheckout(context, hints, "read_trace", { traceId: traceId ?? "", ...look });
    return addProject(TraceReport.parse(answer.output), answer);
  },
});

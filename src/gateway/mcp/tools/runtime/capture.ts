import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { SOURCES } from "../../../../core/protocol/capture.ts";
import {
  adviseOnStatus,
  CapturedOutput,
  captureOutput,
  LONGEST_WAIT_MS,
  Status,
} from "../../../services/runtime/capture.ts";
import { collectNotes, next, projectFields } from "../shared/answers.ts";
import { cwd, projectParameters, runParameters, sessionId } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";

const DEFAULT_WAIT_MS = 30_000;

export const debugCapture = defineTool({
  name: "debug_capture",
  title: "Capture output",
  toolset: "runtime",
  scope: "relay",
  description:
    "What the dev server under `dejabug serve`, its build and its pages have put out since your last call, with their errors at the original file and line. Or run a command for its output.",
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  input: z.strictObject({
    command: z.string().trim().min(1).max(8_000).optional().describe("Run this instead."),
    cwd,
    timeoutMs: runParameters.timeoutMs,
    wait: z.boolean().optional().describe("Block until there is something new."),
    waitTimeoutMs: z.int().min(0).optional().describe(`Default ${DEFAULT_WAIT_MS}, cut to ${LONGEST_WAIT_MS}.`),
    source: z.enum(SOURCES).optional(),
    contains: z.string().min(1).max(200).optional().describe("Only events with this text."),
    limit: z.int().min(1).max(200).default(100).describe("Events on a page. Up to 200."),
    cursor: z.string().max(500).optional().describe('From an answer, or "start" for all that is kept.'),
    sessionId,
    ...projectParameters,
  }),
  output: z.object({
    ...CapturedOutput.shape,
    status: Status.describe("What the `debug://status` resource says. It is `pending` while a command runs on."),
    ...projectFields,
    next,
  }),

  async handler({ command, cwd, timeoutMs, wait, waitTimeoutMs, source, contains, limit, cursor, ...hints }, context) {
    if ([command, wait, cursor].filter(Boolean).length > 1)
      throw new Failure("invalid_argument", "Pass only one of command, wait and cursor.");
    const filter = { sources: source && [source], contains };
    const waitMs = wait ? (waitTimeoutMs ?? DEFAULT_WAIT_MS) : undefined;
    const capture = await captureOutput(context, hints, { command, cwd, timeoutMs, waitMs, filter, cursor, limit });
    if ("pendingIn" in capture)
      return { status: "pending", project: capture.pendingIn, next: "It is still running. Send the same call again." };
    const { choice, captured, status, isPartial, wasWatched } = capture;
    const more = captured.cursor ? "Pass cursor for the next page." : "Call again for the next page.";
    return {
      ...captured,
      status: { ...status, terminal: undefined },
      project: choice.project.name,
      notes: collectNotes(
        choice.note,
        isPartial && "A dev server or relay has gone, and is left out of the status.",
        wasWatched && "The fix that you reported now says that a live page was watched.",
      ),
      next: captured.remaining ? more : adviseOnStatus(status, command !== undefined),
    };
  },
});

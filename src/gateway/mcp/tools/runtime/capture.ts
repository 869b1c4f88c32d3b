import * as z from "zod";
import { Failure, toResult } from "../../../../core/failure.ts";
import type { Checkout } from "../../../../core/projects/checkout.ts";
import { SOURCES } from "../../../../core/protocol/capture.ts";
import { LIMITS } from "../../../../core/protocol/debugging.ts";
import { cursorOfRun, type Filter, inBlocks, readPage, ShownEvent } from "../../../services/runtime/events.ts";
import { noteStopped } from "../../../services/runtime/live-watch.ts";
import { readerOf } from "../../../services/runtime/relays.ts";
import { adviceOn, askStatuses, describeStatus, Status } from "../../../services/runtime/status.ts";
import { readTagged, Tagged, taggedAmong } from "../../../services/runtime/tagged.ts";
import { cwd, next, notesOf, projectFields, projectParameters } from "../shared/parameters.ts";
import { findCheckout, findCheckoutToRun } from "../shared/target.ts";
import { type CallContext, defineTool } from "../tool.ts";
import { sessionId } from "./shared.ts";

const DEFAULT_WAIT_MS = 30_000;
/** The rest of the call's time is for reading what came. */
const LONGEST_WAIT_MS = LIMITS.waitMs - 5_000;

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
    timeoutMs: z.int().min(1).max(LIMITS.runMs).optional().describe("When to kill it. Default 120000."),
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
    exit_code: z.number().optional().describe("Of a command. With none, `signal` or `timed_out` says how it ended."),
    signal: z.string().optional(),
    timed_out: z.boolean().optional().describe("The command was killed, or the wait ended with nothing new."),
    output: z.string().optional().describe("The end of what the command printed. `cursor` pages through all of it."),
    events: z.array(ShownEvent).optional().describe("Oldest first. Neighbouring lines of one stream are joined."),
    remaining: z.number().optional().describe("Events that did not fit this page."),
    dropped: z.number().optional().describe("Unread events that the relay's buffers no longer hold."),
    cursor: z.string().optional().describe("For the next page."),
    tagged: z.array(Tagged).optional().describe("Each `debug_instrument` marker, its hypothesis and its last lines."),
    status: Status.describe("What the `debug://status` resource says. It is `pending` while a command runs on."),
    ...projectFields,
    next,
  }),

  async handler({ command, cwd, timeoutMs, wait, waitTimeoutMs, source, contains, limit, cursor, ...hints }, context) {
    if ([command, wait, cursor].filter(Boolean).length > 1)
      throw new Failure("invalid_argument", "Pass only one of command, wait and cursor.");
    const { tenant, principal } = context;
    const { project, checkout, note } = await (command ? findCheckoutToRun : findCheckout)(
      { ...hints, filePath: cwd },
      context,
    );
    const filter = { sources: source && [source], contains };

    const run = async (command: string) => {
      const wanted = { command, cwd, timeoutMs, waitMs: LONGEST_WAIT_MS };
      const ran = await tenant.relay(principal.user.id, checkout.relayId, "run_capture", wanted);
      if ("status" in ran) return undefined;
      return {
        exit_code: ran.exitCode,
        signal: ran.signal,
        timed_out: ran.timedOut || undefined,
        output: ran.tail,
        cursor: cursorOfRun(checkout.relayId, ran.after),
        tagged: await taggedAmong(context, checkout, () => readTagged(context, checkout, ran)),
      };
    };
    const drain = async () => {
      const hasNews = wait ? await awaitNews(context, checkout, filter, waitTimeoutMs ?? DEFAULT_WAIT_MS) : true;
      const page = await readPage(context, checkout, { ...filter, cursor, limit });
      return {
        timed_out: hasNews ? undefined : true,
        events: inBlocks(page.events),
        remaining: page.remaining || undefined,
        dropped: page.dropped || undefined,
        cursor: page.cursor,
        tagged: await taggedAmong(context, checkout, async () => page.events),
      };
    };
    const captured = await (command ? run(command) : drain());
    if (!captured)
      return { status: "pending", project: project.name, next: "It is still running. Send the same call again." };

    // What was drained counts as read, so a dev server that has just ended must not fail the call.
    const asked = await Promise.all(askStatuses(context, checkout).map((asking) => toResult(() => asking)));
    const statuses = asked.flatMap((each) => (each.ok ? each.value : []));
    const errors = statuses.flatMap((each) => each.errors);
    const wasWatched = await noteStopped(context, checkout.project.id, errors);
    const status = await describeStatus(context, checkout, statuses);
    const more = captured.cursor ? "Pass cursor for the next page." : "Call again for the next page.";
    return {
      ...captured,
      status: { ...status, terminal: undefined },
      project: project.name,
      notes: notesOf(
        note,
        statuses.length < asked.length && "A dev server or relay has gone, and is left out of the status.",
        wasWatched && "The fix that you reported now says that a live page was watched.",
      ),
      next: "remaining" in captured && captured.remaining ? more : adviceOn(status, command !== undefined),
    };
  },
});

/** With no dev server there is nothing to wait for. */
async function awaitNews(context: CallContext, { servers }: Checkout, filter: Filter, ms: number): Promise<boolean> {
  const wanted = { ...filter, reader: readerOf(context), waitMs: Math.min(ms, LONGEST_WAIT_MS) };
  const waits = servers.map((relayId) =>
    context.tenant.relay(context.principal.user.id, relayId, "await_capture", wanted),
  );
  return waits.length > 0 && (await Promise.race(waits)).hasNews;
}

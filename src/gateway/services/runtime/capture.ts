import { toResult } from "../../../core/failure.ts";
import type { Checkout } from "../../../core/projects/checkout.ts";
import { LIMITS } from "../../../core/protocol/debugging.ts";
import type { Caller } from "../caller.ts";
import { type CheckoutChoice, chooseCheckout, chooseCheckoutToRun, type ProjectHints } from "../choose-project.ts";
import { noteStoppedErrors } from "../memory/outcomes.ts";
import { askRelay } from "../relays/ask.ts";
import { createRunCursor, type Filter, identifyReader, joinIntoBlocks, readPage, type ShownEvent } from "./events.ts";
import { askStatuses, describeStatus, type Status } from "./status.ts";
import { describeMarkers, readTagged, type Tagged } from "./tagged.ts";

/** The rest of the call's time is for reading what came. */
export const LONGEST_WAIT_MS = LIMITS.waitMs - 5_000;

interface CaptureRequest {
  /** Run this, and capture what it prints. Otherwise the dev servers' events are read. */
  command: string | undefined;
  cwd: string | undefined;
  timeoutMs: number | undefined;
  /** How long to wait for a new event. Undefined for not at all. */
  waitMs: number | undefined;
  filter: Filter;
  cursor: string | undefined;
  limit: number;
}

/** `debug_capture` describes these fields. */
type CapturedOutput = Partial<{
  exit_code: number;
  signal: string;
  timed_out: boolean;
  output: string;
  events: ShownEvent[];
  remaining: number;
  dropped: number;
  cursor: string;
  tagged: Tagged[];
}>;

interface Capture {
  choice: CheckoutChoice;
  captured: CapturedOutput;
  status: Status;
  /** A dev server or relay has gone, and is missing from the status. */
  isPartial: boolean;
  /** A live page stopped having an error, which strengthened its fix. */
  wasWatched: boolean;
}

/** A command's output or a page of the dev servers' events, and the checkout's status after it. */
export async function captureOutput(
  caller: Caller,
  hints: ProjectHints,
  request: CaptureRequest,
): Promise<Capture | { pendingIn: string }> {
  const { command, cwd } = request;
  const choice = await (command ? chooseCheckoutToRun : chooseCheckout)(caller, { ...hints, filePath: cwd });
  const { checkout } = choice;
  const captured = await (command ? run(caller, checkout, command, request) : readEvents(caller, checkout, request));
  if (!captured) return { pendingIn: choice.project.name };

  // The events now count as read, so a dev server that has just ended must not fail the call.
  const asked = await Promise.all(askStatuses(caller, checkout).map((asking) => toResult(() => asking)));
  const statuses = asked.flatMap((each) => (each.ok ? each.value : []));
  const errors = statuses.flatMap((each) => each.errors);
  const wasWatched = await noteStoppedErrors(caller, checkout.project.id, errors);
  const status = await describeStatus(caller, checkout, statuses);
  return { choice, captured, status, isPartial: statuses.length < asked.length, wasWatched };
}

/** Undefined while the command is still running. */
async function run(
  caller: Caller,
  checkout: Checkout,
  command: string,
  { cwd, timeoutMs }: CaptureRequest,
): Promise<CapturedOutput | undefined> {
  const wanted = { command, cwd, timeoutMs, waitMs: LONGEST_WAIT_MS };
  const ran = await askRelay(caller, checkout.relayId, "run_capture", wanted);
  if ("status" in ran) return undefined;
  return {
    exit_code: ran.exitCode,
    signal: ran.signal,
    timed_out: ran.timedOut || undefined,
    output: ran.tail,
    cursor: createRunCursor(checkout.relayId, ran.after),
    tagged: await describeMarkers(caller, checkout, () => readTagged(caller, checkout, ran.after)),
  };
}

async function readEvents(caller: Caller, checkout: Checkout, request: CaptureRequest): Promise<CapturedOutput> {
  const { waitMs, filter, cursor, limit } = request;
  const hasNews = waitMs === undefined || (await awaitNews(caller, checkout, filter, waitMs));
  const page = await readPage(caller, checkout, { ...filter, cursor, limit });
  return {
    timed_out: hasNews ? undefined : true,
    events: joinIntoBlocks(page.events),
    remaining: page.remaining || undefined,
    dropped: page.dropped || undefined,
    cursor: page.cursor,
    tagged: await describeMarkers(caller, checkout, async () => page.events),
  };
}

/** With no dev server there is nothing to wait for. */
async function awaitNews(caller: Caller, { servers }: Checkout, filter: Filter, ms: number): Promise<boolean> {
  const wanted = { ...filter, reader: identifyReader(caller), waitMs: Math.min(ms, LONGEST_WAIT_MS) };
  const waits = servers.map((relayId) => askRelay(caller, relayId, "await_capture", wanted));
  return waits.length > 0 && (await Promise.race(waits)).hasNews;
}

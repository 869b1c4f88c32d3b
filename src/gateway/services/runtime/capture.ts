import * as z from "zod";
import { toResult } from "../../../core/failure.ts";
import { toSessionId } from "../../../core/ids.ts";
import { formatTimestamp, Recollection } from "../../../core/memory/recollection.ts";
import type { Checkout } from "../../../core/projects/checkout.ts";
import { type CapturedError, type CaptureStatus, KINDS, SOURCES } from "../../../core/protocol/capture.ts";
import { LIMITS } from "../../../core/protocol/debugging.ts";
import type { InputOf } from "../../../core/protocol/operations.ts";
import { shorten } from "../../../core/text/printable.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { type CheckoutChoice, chooseCheckout, chooseCheckoutToRun, type ProjectHints } from "../choose-project.ts";
import { noteStoppedErrors } from "../memory/outcomes.ts";
import { askRelay } from "../relays/ask.ts";
import {
  createRunCursor,
  describeMarkers,
  type Filter,
  identifyReader,
  joinIntoBlocks,
  listCapturingRelays,
  readPage,
  readTagged,
  ShownEvent,
  Tagged,
} from "./events.ts";

/** The rest of the call's time is for reading what came. */
export const LONGEST_WAIT_MS = LIMITS.waitMs - 5_000;

const ERRORS = { shown: 8, withText: 4 };
const CHARS = { text: 700, fix: 300, tail: 500 };
const PROCESSES_SHOWN = 6;

type RunRequest = InputOf<"run_capture">;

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

export const CapturedOutput = z.object({
  exit_code: z.number().optional().describe("Of a command. With none, `signal` or `timed_out` says how it ended."),
  signal: z.string().optional(),
  timed_out: z.boolean().optional().describe("The command was killed, or the wait ended with nothing new."),
  output: z.string().optional().describe("The end of what the command printed. `cursor` pages through all of it."),
  events: z.array(ShownEvent).optional().describe("Oldest first. Neighbouring lines of one stream are joined."),
  remaining: z.number().optional().describe("Events that did not fit this page."),
  dropped: z.number().optional().describe("Unread events that the relay's buffers no longer hold."),
  cursor: z.string().optional().describe("For the next page."),
  tagged: z.array(Tagged).optional().describe("Each `debug_instrument` marker, its hypothesis and its last lines."),
});
type CapturedOutput = z.infer<typeof CapturedOutput>;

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
  const { command, cwd, timeoutMs } = request;
  const choice = await (command ? chooseCheckoutToRun : chooseCheckout)(caller, { ...hints, filePath: cwd });
  const { checkout } = choice;
  const toRun = command && { command, cwd, timeoutMs, waitMs: LONGEST_WAIT_MS };
  const captured = await (toRun ? run(caller, checkout, toRun) : readEvents(caller, checkout, request));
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
async function run(caller: Caller, checkout: Checkout, wanted: RunRequest): Promise<CapturedOutput | undefined> {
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

const StatusError = z.object({
  error: z.string(),
  new: z.boolean(),
  source: z.enum(SOURCES),
  kind: z.enum(KINDS),
  from: z.string().optional(),
  file: z.string().optional(),
  line: z.number().optional(),
  count: z.number(),
  last_seen: z.string(),
  stopped: z.string().optional(),
  names: z.object({ path: z.string(), exists: z.boolean() }).optional(),
  text: z.string().optional(),
  sessionId: z.string(),
  memory: Recollection.pick({ state: true, fix: true }).optional(),
});

export const Status = z.object({
  serving: z.array(z.object({ command: z.string(), url: z.string().optional(), logs: z.array(z.string()).optional() })),
  new_events: z.record(z.string(), z.number()),
  errors: z.array(StatusError),
  more_errors: z.number().optional(),
  processes: z.array(z.object({ pid: z.number(), command: z.string(), state: z.string(), seconds: z.number() })),
  terminal: z.string().optional(),
});
export type Status = z.infer<typeof Status>;

/** What the checkout that the hints point to has captured. */
export async function readStatus(caller: Caller, hints: ProjectHints): Promise<Status & { project: string }> {
  const { project, checkout } = await chooseCheckout(caller, hints);
  const status = await describeStatus(caller, checkout, await Promise.all(askStatuses(caller, checkout)));
  return { ...status, project: project.name };
}

/** Marks it all as read for this caller. */
function askStatuses(caller: Caller, checkout: Checkout): Promise<CaptureStatus>[] {
  const reader = identifyReader(caller);
  return listCapturingRelays(checkout).map((relayId) => askRelay(caller, relayId, "capture_status", { reader }));
}

/** One status for a checkout, with what memory holds on each error. */
export async function describeStatus(caller: Caller, checkout: Checkout, statuses: CaptureStatus[]): Promise<Status> {
  const all = statuses
    .flatMap(({ errors }) => errors)
    .sort((a, b) => Number(Boolean(a.stopped)) - Number(Boolean(b.stopped)) || b.lastAt - a.lastAt);
  const errors = all.slice(0, ERRORS.shown);
  const signatures = errors.map(({ signature }) => signature);
  const mayRead = caller.scopes.includes("memory:read") && errors.length > 0;
  const { project } = checkout;
  const known = mayRead ? await tenantFor(caller).memory(project.id, (memory) => memory.recollections(signatures)) : [];
  const counts = SOURCES.map((source) => [source, statuses.reduce((sum, { news }) => sum + (news[source] ?? 0), 0)]);
  return {
    serving: statuses
      .flatMap(({ served }) => served ?? [])
      .map(({ command, url, logs }) => ({ command, url, logs: logs.length > 0 ? logs : undefined })),
    new_events: Object.fromEntries(counts.filter(([, count]) => count)),
    errors: errors.map((error, at) => describeError(error, at < ERRORS.withText, known[at])),
    more_errors: all.length - errors.length || undefined,
    processes: statuses
      .flatMap(({ processes }) => processes)
      .sort((a, b) => Number(Boolean(a.ended)) - Number(Boolean(b.ended)) || b.startedAt - a.startedAt)
      .slice(0, PROCESSES_SHOWN)
      .map(({ pid, command, startedAt, ended }) => ({
        pid,
        command,
        state: ended ? `ended with ${ended.signal ?? ended.code}` : "running",
        seconds: Math.max(0, Math.round(((ended?.at ?? caller.receivedAt) - startedAt) / 1000)),
      })),
    terminal: statuses.map(({ tail }) => lastLines(tail)).find(Boolean),
  };
}

/** What to do next. It quotes nothing that was captured. */
export function adviseOnStatus({ serving, errors }: Status, hasRun: boolean): string {
  const current = errors.filter(({ stopped }) => !stopped);
  if (current.some(({ memory }) => memory?.state === "confirmed"))
    return "Memory has a fix for one of these errors. Call lookup_error with its text for the whole of it.";
  if (current.length > 0) return "Call debug_error with an error's text. After a fix, look here again.";
  if (errors.length > 0) return "Every error has stopped. If you fixed one, say how with report_outcome.";
  if (hasRun) return "No error was recognised in its output.";
  return serving.length > 0
    ? "No error has been captured. A page is captured only when it is opened at the url under serving."
    : "No dev server is being captured. The user can start theirs as: dejabug serve -- npm run dev";
}

function describeError(error: CapturedError, hasRoom: boolean, known?: Recollection): z.infer<typeof StatusError> {
  const { headline, isNew, source, kind, from, file, line, count, lastAt, stopped, names, text, signature } = error;
  const fix = known?.fix && {
    ...known.fix,
    text: shorten(known.fix.text, CHARS.fix),
    diff: undefined,
    shortened: known.fix.text.length > CHARS.fix || known.fix.diff !== undefined || undefined,
  };
  return {
    error: headline,
    new: isNew,
    source,
    kind,
    from,
    file,
    line,
    count,
    last_seen: formatTimestamp(lastAt),
    stopped: stopped && "It has not come since the files changed and its page was reloaded.",
    names,
    text: hasRoom && !stopped ? firstLines(text) : undefined,
    sessionId: toSessionId(signature),
    memory: known && { state: known.state, fix },
  };
}

/** Whole lines, since half a frame would read as another place. */
function firstLines(text: string): string {
  return text.length > CHARS.text ? text.slice(0, CHARS.text).replace(/\n[^\n]*$/, "") : text;
}

function lastLines(text: string): string {
  return text.length > CHARS.tail ? text.slice(-CHARS.tail).replace(/^[^\n]*\n/, "") : text;
}

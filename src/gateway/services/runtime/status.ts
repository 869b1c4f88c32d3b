import * as z from "zod";
import { toSessionId } from "../../../core/ids.ts";
import { formatTimestamp, Recollection } from "../../../core/memory/recollection.ts";
import type { Checkout } from "../../../core/projects/checkout.ts";
import { type CapturedError, type CaptureStatus, KINDS, SOURCES } from "../../../core/protocol/capture.ts";
import { shorten } from "../../../core/text/printable.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { chooseCheckout, type ProjectHints } from "../choose-project.ts";
import { askRelay } from "../relays/ask.ts";
import { identifyReader, listCapturingRelays } from "./events.ts";

const ERRORS = { shown: 8, withText: 4 };
const CHARS = { text: 700, fix: 300, tail: 500 };
const PROCESSES_SHOWN = 6;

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
export function askStatuses(caller: Caller, checkout: Checkout): Promise<CaptureStatus>[] {
  return listCapturingRelays(checkout).map((relayId) =>
    askRelay(caller, relayId, "capture_status", { reader: identifyReader(caller) }),
  );
}

/** One status for a checkout, with what memory holds on each error. */
export async function describeStatus(
  caller: Caller,
  { project }: Checkout,
  statuses: CaptureStatus[],
): Promise<Status> {
  const all = statuses
    .flatMap(({ errors }) => errors)
    .sort((a, b) => Number(Boolean(a.stopped)) - Number(Boolean(b.stopped)) || b.lastAt - a.lastAt);
  const errors = all.slice(0, ERRORS.shown);
  const signatures = errors.map(({ signature }) => signature);
  const mayRead = caller.scopes.includes("memory:read") && errors.length > 0;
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

function describeError(
  { headline, isNew, source, kind, from, file, line, count, lastAt, stopped, names, text, signature }: CapturedError,
  hasRoom: boolean,
  known: Recollection | undefined,
): z.infer<typeof StatusError> {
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

import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { formatTimestamp } from "../../../core/memory/recollection.ts";
import type { Checkout } from "../../../core/projects/checkout.ts";
import { type CapturedEvent, isSameBlock, Signal } from "../../../core/protocol/capture.ts";
import type { InputOf } from "../../../core/protocol/operations.ts";
import { shorten } from "../../../core/text/printable.ts";
import type { Caller } from "../caller.ts";
import { askRelay, tryAskRelay } from "../relays/ask.ts";

/** Of an answer's 16,000. The status has most of the rest. */
const PAGE_CHARS = 5_000;
const FROM_START = "start";

const TAG = "[DBG_";
const LINES = { read: 500, shown: 5, chars: 200 };
const INSTRUMENTS_SHOWN = 10;

export const ShownEvent = Signal.extend({ date: z.string() });
export type ShownEvent = z.infer<typeof ShownEvent>;

export type Filter = Pick<InputOf<"read_capture">, "sources" | "contains">;

type PageRequest = Filter & { cursor: string | undefined; limit: number };

interface Page {
  events: CapturedEvent[];
  remaining: number;
  dropped: number;
  /** Where this page ended. Absent when the call had no cursor, since the relay keeps that place. */
  cursor: string | undefined;
}

/** Each process that may have captured something in a checkout: its dev servers, and the relay that runs commands. */
export function listCapturingRelays({ servers, relayId }: Checkout): string[] {
  return [...new Set([...servers, relayId])];
}

/** Who is reading. A relay keeps a place for each, so two agents of one user each get what is new to them. */
export function identifyReader({ credentialId, through }: Caller): string {
  return `${credentialId} ${through?.bridge ?? ""}`;
}

/** A cursor says how far each relay has been read. A run's cursor names one relay, and reads only that run's output. */
export function createRunCursor(relayId: string, after: number): string {
  return `run,${abbreviateRelayId(relayId)}.${after}`;
}

/** With no cursor, what the caller has not had yet. */
export async function readPage(caller: Caller, checkout: Checkout, request: PageRequest): Promise<Page> {
  const { cursor, limit, ...filter } = request;
  const isRun = cursor?.startsWith("run,") ?? false;
  const starts = parseCursor(cursor, listCapturingRelays(checkout));
  const wanted: Filter = isRun ? { ...filter, sources: ["run"] } : filter;
  const reader = identifyReader(caller);
  const chars = Math.floor(PAGE_CHARS / Math.max(1, isRun ? 1 : checkout.servers.length));
  const reading = starts.map(async ({ relayId, after }) => ({
    relayId,
    ...(await askRelay(caller, relayId, "read_capture", { ...wanted, reader, after, limit, chars })),
  }));
  const pages = await Promise.all(reading);
  const total = (field: "remaining" | "dropped"): number => pages.reduce((sum, page) => sum + page[field], 0);
  const ends = pages.map(({ relayId, next }) => `${abbreviateRelayId(relayId)}.${next}`);
  return {
    events: pages.flatMap(({ events }) => events).sort((a, b) => a.at - b.at),
    remaining: total("remaining"),
    dropped: total("dropped"),
    cursor: cursor && total("remaining") > 0 ? [isRun ? "run" : "all", ...ends].join() : undefined,
  };
}

/** A block costs a fraction of the tokens that its lines would. */
export function joinIntoBlocks(events: CapturedEvent[]): ShownEvent[] {
  const blocks: ShownEvent[] = [];
  for (const { seq: _, at, ...signal } of events) {
    const last = blocks.at(-1);
    if (last && isSameBlock(last, signal)) last.text += `\n${signal.text}`;
    else blocks.push({ ...signal, date: formatTimestamp(at) });
  }
  return blocks;
}

function parseCursor(cursor: string | undefined, relayIds: string[]): { relayId: string; after?: number }[] {
  if (cursor === undefined) return relayIds.map((relayId) => ({ relayId }));
  if (cursor === FROM_START) return relayIds.map((relayId) => ({ relayId, after: 0 }));
  const ends = new Map([...cursor.matchAll(/,([\w-]+)\.(\d{1,15})/g)].map(([, key, after]) => [key, Number(after)]));
  const starts = relayIds.map((relayId) => ({ relayId, after: ends.get(abbreviateRelayId(relayId)) }));
  const known = starts.filter(({ after }) => after !== undefined);
  if (known.length > 0) return known;
  throw new Failure(
    "invalid_argument",
    `That cursor is not from a relay that is connected now. Leave it out for what is new, or pass "${FROM_START}".`,
  );
}

function abbreviateRelayId(relayId: string): string {
  return relayId.slice(-6).replace(/[^\w-]/g, "_");
}

export const Tagged = z.object({
  marker: z.string(),
  file: z.string(),
  line: z.number(),
  hypothesis: z.string().optional(),
  hits: z.number(),
  output: z.array(z.string()),
});
export type Tagged = z.infer<typeof Tagged>;

/** Each marker in the checkout, with its hypothesis and the last lines that it printed among these events. */
export async function describeMarkers(
  caller: Caller,
  { relayId }: Checkout,
  readEvents: () => Promise<CapturedEvent[]>,
): Promise<Tagged[] | undefined> {
  const { instruments = [] } = (await tryAskRelay(caller, relayId, "list_instruments", {})) ?? {};
  if (instruments.length === 0) return undefined;
  const events = await readEvents();
  return instruments.slice(-INSTRUMENTS_SHOWN).map(({ id, file, line, hypothesis }) => {
    const printed = events.filter(({ text }) => text.includes(`[${id}]`));
    const output = printed.slice(-LINES.shown).map(({ text }) => shorten(text, LINES.chars));
    return { marker: id, file, line, hypothesis, hits: printed.length, output };
  });
}

/** The first few hundred tagged lines, read or not: of the run whose events follow `runAfter`, or else of the checkout. */
export async function readTagged(caller: Caller, checkout: Checkout, runAfter?: number): Promise<CapturedEvent[]> {
  const reader = identifyReader(caller);
  const wanted = { reader, after: runAfter ?? 0, contains: TAG, limit: LINES.read, chars: 100_000 };
  const pages = await Promise.all(
    runAfter === undefined
      ? listCapturingRelays(checkout).map((relayId) => tryAskRelay(caller, relayId, "read_capture", wanted))
      : [tryAskRelay(caller, checkout.relayId, "read_capture", { ...wanted, sources: ["run"] })],
  );
  return pages.flatMap((page) => page?.events ?? []).sort((a, b) => a.at - b.at);
}

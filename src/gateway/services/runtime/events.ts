import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { timestamp } from "../../../core/memory/recollection.ts";
import type { Checkout } from "../../../core/projects/checkout.ts";
import { type CapturedEvent, continues, Signal } from "../../../core/protocol/capture.ts";
import type { InputOf } from "../../../core/protocol/operations.ts";
import type { CallContext } from "../../mcp/tools/tool.ts";
import { capturingRelays, readerOf } from "./relays.ts";

/** Of an answer's 16,000. The status has most of the rest. */
const PAGE_CHARS = 5_000;
const FROM_START = "start";

export const ShownEvent = Signal.extend({ date: z.string() });

export type Filter = Pick<InputOf<"read_capture">, "sources" | "contains">;

interface Page {
  events: CapturedEvent[];
  remaining: number;
  dropped: number;
  /** Where this page ended. A drain needs none. */
  cursor: string | undefined;
}

/** A cursor says how far each relay has been read. That of a run has one relay, and stays with its source. */
export function cursorOfRun(relayId: string, after: number): string {
  return `run,${keyOf(relayId)}.${after}`;
}

/** With no cursor, what the caller has not had yet. */
export async function readPage(
  context: CallContext,
  checkout: Checkout,
  { cursor, limit, ...filter }: Filter & { cursor: string | undefined; limit: number },
): Promise<Page> {
  const isRun = cursor?.startsWith("run,") ?? false;
  const starts = startsOf(cursor, capturingRelays(checkout));
  const pages = await Promise.all(
    starts.map(async ({ relayId, after }) => ({
      relayId,
      ...(await context.tenant.relay(context.principal.user.id, relayId, "read_capture", {
        ...filter,
        ...(isRun && { sources: ["run"] }),
        reader: readerOf(context),
        after,
        limit,
        chars: Math.floor(PAGE_CHARS / Math.max(1, isRun ? 1 : checkout.servers.length)),
      })),
    })),
  );
  const total = (field: "remaining" | "dropped"): number => pages.reduce((sum, page) => sum + page[field], 0);
  const ends = pages.map(({ relayId, next }) => `${keyOf(relayId)}.${next}`);
  return {
    events: pages.flatMap(({ events }) => events).sort((a, b) => a.at - b.at),
    remaining: total("remaining"),
    dropped: total("dropped"),
    cursor: cursor && total("remaining") > 0 ? [isRun ? "run" : "all", ...ends].join() : undefined,
  };
}

/** A block costs a fraction of the tokens that its lines would. */
export function inBlocks(events: CapturedEvent[]): z.infer<typeof ShownEvent>[] {
  const blocks: z.infer<typeof ShownEvent>[] = [];
  for (const { seq: _, at, ...signal } of events) {
    const last = blocks.at(-1);
    if (last && continues(last, signal)) last.text += `\n${signal.text}`;
    else blocks.push({ ...signal, date: timestamp(at) });
  }
  return blocks;
}

function startsOf(cursor: string | undefined, relayIds: string[]): { relayId: string; after?: number }[] {
  if (cursor === undefined) return relayIds.map((relayId) => ({ relayId }));
  if (cursor === FROM_START) return relayIds.map((relayId) => ({ relayId, after: 0 }));
  const ends = new Map([...cursor.matchAll(/,([\w-]+)\.(\d{1,15})/g)].map(([, key, after]) => [key, Number(after)]));
  const starts = relayIds.map((relayId) => ({ relayId, after: ends.get(keyOf(relayId)) }));
  const known = starts.filter(({ after }) => after !== undefined);
  if (known.length > 0) return known;
  throw new Failure(
    "invalid_argument",
    `That cursor is not from a relay that is connected now. Leave it out for what is new, or pass "${FROM_START}".`,
  );
}

function keyOf(relayId: string): string {
  return relayId.slice(-6).replace(/[^\w-]/g, "_");
}

import * as z from "zod";
import type { Checkout } from "../../../core/projects/checkout.ts";
import type { CapturedEvent } from "../../../core/protocol/capture.ts";
import { shorten } from "../../../core/text/printable.ts";
import type { Caller } from "../caller.ts";
import { tryAskRelay } from "../relays/ask.ts";
import { identifyReader, listCapturingRelays } from "./events.ts";

const TAG = "[DBG_";
const LINES = { read: 500, shown: 5, chars: 200 };
const INSTRUMENTS_SHOWN = 10;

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
  const wanted = {
    reader: identifyReader(caller),
    after: runAfter ?? 0,
    contains: TAG,
    limit: LINES.read,
    chars: 100_000,
  };
  const pages = await Promise.all(
    runAfter === undefined
      ? listCapturingRelays(checkout).map((relayId) => tryAskRelay(caller, relayId, "read_capture", wanted))
      : [tryAskRelay(caller, checkout.relayId, "read_capture", { ...wanted, sources: ["run"] })],
  );
  return pages.flatMap((page) => page?.events ?? []).sort((a, b) => a.at - b.at);
}

import * as z from "zod";
import type { Checkout } from "../../../core/projects/checkout.ts";
import type { CapturedEvent } from "../../../core/protocol/capture.ts";
import { shorten } from "../../../core/text/printable.ts";
import type { CallContext } from "../../mcp/tools/tool.ts";
import { capturingRelays, glance, readerOf } from "./relays.ts";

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

/** Each marker in the checkout, with its hypothesis and the last lines that it printed among these events. */
export async function taggedAmong(
  context: CallContext,
  { relayId }: Checkout,
  readEvents: () => Promise<CapturedEvent[]>,
): Promise<z.infer<typeof Tagged>[] | undefined> {
  const { instruments = [] } = (await glance(context, relayId, "list_instruments", {})) ?? {};
  if (instruments.length === 0) return undefined;
  const events = await readEvents();
  return instruments.slice(-INSTRUMENTS_SHOWN).map(({ id, file, line, hypothesis }) => {
    const printed = events.filter(({ text }) => text.includes(`[${id}]`));
    const output = printed.slice(-LINES.shown).map(({ text }) => shorten(text, LINES.chars));
    return { marker: id, file, line, hypothesis, hits: printed.length, output };
  });
}

/** The first few hundred tagged lines that these relays hold, read or not. */
export async function readTagged(
  context: CallContext,
  checkout: Checkout,
  ofRun?: { after: number },
): Promise<CapturedEvent[]> {
  const wanted = {
    reader: readerOf(context),
    after: ofRun?.after ?? 0,
    contains: TAG,
    limit: LINES.read,
    chars: 100_000,
  };
  const pages = await Promise.all(
    ofRun
      ? [glance(context, checkout.relayId, "read_capture", { ...wanted, sources: ["run"] })]
      : capturingRelays(checkout).map((relayId) => glance(context, relayId, "read_capture", wanted)),
  );
  return pages.flatMap((page) => page?.events ?? []).sort((a, b) => a.at - b.at);
}

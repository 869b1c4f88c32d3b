import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import type { Measurement } from "../../core/protocol/browser.ts";
import { notShown } from "./elements.ts";
import findScript from "./page/find.page.js" with { type: "text" };
import vitalsScript from "./page/vitals.page.js" with { type: "text" };
import type { Tab } from "./tab.ts";
import { cleanOptionalText, cleanPageText } from "./tab.ts";

/** Banners and late content arrive after the network has gone quiet. */
const WATCH_MS = 3_000;
const LONG_TASK_MS = 50;
const SHIFTS_NAMED = 5;

const Point = z.object({ x: z.number(), y: z.number() });
const Shift = z.object({
  at: z.number(),
  score: z.number(),
  moved: z.array(z.object({ element: z.string().optional(), area: z.number(), by: Point.optional() })),
});
type Shift = z.infer<typeof Shift>;
const Timings = z.object({
  firstPaint: z.number().optional(),
  largestPaint: z.object({ at: z.number(), element: z.string().optional() }).optional(),
  tasks: z.array(z.object({ at: z.number(), duration: z.number() })),
  shifts: z.array(Shift),
});

/** What the browser itself recorded of the page that has just loaded in this tab. */
export async function measureVitals(tab: Tab, click: string | undefined, signal: AbortSignal): Promise<Measurement> {
  await sleep(WATCH_MS, undefined, { signal }).catch(() => {});
  await tab.install(findScript, vitalsScript);
  const { firstPaint, largestPaint, tasks, shifts } = await tab.call("loadTimings", [], Timings);
  const blocking = tasks.map(({ at, duration }) => at + duration - Math.max(at, firstPaint ?? 0) - LONG_TASK_MS);
  return {
    method: "browser",
    LCP: largestPaint ? Math.round(largestPaint.at) : null,
    CLS: roundScore(worstBurst(shifts)),
    TBT: firstPaint === undefined ? null : Math.round(blocking.reduce((sum, ms) => sum + Math.max(0, ms), 0)),
    INP: click ? await timeClick(tab, click) : null,
    lcpElement: cleanOptionalText(largestPaint?.element),
    shifts: shifts
      .toSorted((a, b) => b.score - a.score)
      .slice(0, SHIFTS_NAMED)
      .map(describe),
  };
}

export function roundScore(score: number): number {
  return Number(score.toFixed(4));
}

/** CLS counts the worst run of shifts that are under 1 s apart, and under 5 s in all. */
function worstBurst(shifts: Shift[]): number {
  let worst = 0;
  let burst = { from: Number.NEGATIVE_INFINITY, to: Number.NEGATIVE_INFINITY, score: 0 };
  for (const { at, score } of shifts) {
    const goesOn = at - burst.to < 1_000 && at - burst.from < 5_000;
    burst = goesOn ? { ...burst, to: at, score: burst.score + score } : { from: at, to: at, score };
    worst = Math.max(worst, burst.score);
  }
  return worst;
}

function describe({ at, score, moved }: Shift): Measurement["shifts"][number] {
  const [largest] = moved.filter(({ element }) => element).toSorted((a, b) => b.area - a.area);
  const { x = 0, y = 0 } = largest?.by ?? {};
  // The browser names only the outermost of the boxes that moved, however slightly that one did.
  const caution = /^(?:html|body)(?![\w-])[^ ]*$/.test(largest?.element ?? "")
    ? ". Its contents may have moved further."
    : "";
  const way = (pixels: number, back: string, on: string): string[] =>
    Math.round(pixels) === 0 ? [] : [`${Math.abs(Math.round(pixels))} px ${pixels < 0 ? back : on}`];
  return {
    element: cleanOptionalText(largest?.element) ?? "an element that has since gone",
    score: roundScore(score),
    moved: [...way(y, "up", "down"), ...way(x, "left", "right"), `at ${Math.round(at)} ms`].join(", ") + caution,
  };
}

async function timeClick(tab: Tab, query: string): Promise<number | null> {
  const place = await tab.call("prepareClick", [query], Point.extend({ coveredBy: z.string().optional() }).optional());
  if (!place) throw notShown(query);
  const { x, y, coveredBy } = place;
  if (coveredBy)
    throw new Failure("invalid_argument", `"${query}" cannot be clicked: ${cleanPageText(coveredBy)} is over it.`);
  for (const type of ["mousePressed", "mouseReleased"]) {
    await tab.channel.tell("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 });
  }
  return (await tab.call("slowestInteraction", [], z.number().optional())) ?? null;
}

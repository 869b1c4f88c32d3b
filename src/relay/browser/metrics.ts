import { readFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import { withDeadline } from "../../core/deadline.ts";
import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import type { Measurement, Metrics } from "../../core/protocol/browser.ts";
import { Output } from "../run/output.ts";
import { ProcessTree } from "../run/process-tree.ts";
import type { Browser } from "./browser.ts";
import { notShown } from "./elements.ts";
import type { Lighthouse } from "./find.ts";
import findScript from "./page/find.page.js" with { type: "text" };
import vitalsScript from "./page/vitals.page.js" with { type: "text" };
import { cleanOptionalText, cleanPageText, DEFAULT_VIEWPORT, type Tab } from "./tab.ts";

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
  const largestShifts = shifts.toSorted((a, b) => b.score - a.score).slice(0, SHIFTS_NAMED);
  return {
    method: "browser",
    LCP: largestPaint ? Math.round(largestPaint.at) : null,
    CLS: roundScore(scoreWorstBurst(shifts)),
    TBT: firstPaint === undefined ? null : Math.round(blocking.reduce((sum, ms) => sum + Math.max(0, ms), 0)),
    INP: click ? await timeClick(tab, click) : null,
    lcpElement: cleanOptionalText(largestPaint?.element),
    shifts: largestShifts.map(describeShift),
  };
}

export function roundScore(score: number): number {
  return Number(score.toFixed(4));
}

/** CLS counts the worst run of shifts that are under 1 s apart, and under 5 s in all. */
function scoreWorstBurst(shifts: Shift[]): number {
  let worst = 0;
  let burst = { from: Number.NEGATIVE_INFINITY, to: Number.NEGATIVE_INFINITY, score: 0 };
  for (const { at, score } of shifts) {
    const goesOn = at - burst.to < 1_000 && at - burst.from < 5_000;
    burst = goesOn ? { ...burst, to: at, score: burst.score + score } : { from: at, to: at, score };
    worst = Math.max(worst, burst.score);
  }
  return worst;
}

function describeShift({ at, score, moved }: Shift): Measurement["shifts"][number] {
  const [largest] = moved.filter(({ element }) => element).toSorted((a, b) => b.area - a.area);
  const { x = 0, y = 0 } = largest?.by ?? {};
  // The browser names only the outermost of the boxes that moved, however slightly that one did.
  const isWholePage = /^(?:html|body)(?![\w-])[^ ]*$/.test(largest?.element ?? "");
  const caution = isWholePage ? ". Its contents may have moved further." : "";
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

const DEADLINE_MS = 120_000;
const METRICS = ["largest-contentful-paint", "cumulative-layout-shift", "total-blocking-time", "speed-index"];

/** Lighthouse's command starts a browser of its own when it cannot reach ours, and that one would have no guard. */
const RUNNER = `const [library, url, flags, file] = process.argv.slice(1);
const { lhr } = await (await import(library)).default(url, JSON.parse(flags));
(await import("node:fs")).writeFileSync(file, JSON.stringify(lhr));
process.exit();`;

const Report = z.object({
  runtimeError: z.object({ message: z.string() }).optional(),
  audits: z.record(z.string(), z.object({ numericValue: z.number().optional() })),
});

/** Returns only Lighthouse's metrics. Its audits that name elements fail on a browser much newer than it. */
export async function runLighthouse(
  { path }: Lighthouse,
  { port, userAgent, folder }: Browser,
  url: string,
  signal: AbortSignal,
): Promise<Omit<Metrics, "INP">> {
  if (!port()) throw new Failure("unavailable", "The browser opened no port for it.");
  const flags = {
    port: port(),
    onlyAudits: METRICS,
    formFactor: "desktop",
    screenEmulation: { ...DEFAULT_VIEWPORT, mobile: false, deviceScaleFactor: 1, disabled: false },
    // A simulated phone network would measure a dev server's unbundled modules, and little else.
    throttlingMethod: "provided",
    emulatedUserAgent: `${userAgent} Chrome-Lighthouse`,
    disableFullPageScreenshot: true,
  };
  const file = join(folder, "lighthouse.json");
  const library = pathToFileURL(resolve(path, "../../core/index.js")).href;
  // The single-file build of Dejabug is no Node.
  const node = /^node/i.test(basename(process.execPath)) ? process.execPath : "node";
  const args = ["--input-type=module", "-e", RUNNER, library, url, JSON.stringify(flags), file];
  const tree = await ProcessTree.start({ argv: [node, ...args], cwd: folder, env: {} });
  const printed = new Output();
  printed.follow(tree.child.stdout);
  printed.follow(tree.child.stderr);
  const stop = (): void => void tree.kill();
  signal.addEventListener("abort", stop);
  await withDeadline(tree.ended, DEADLINE_MS, "It took more than two minutes.").finally(() => tree.kill());

  const report = parseJson(Report, await readFile(file, "utf8").catch(() => ""));
  if (report) return readMetrics(report);
  throw new Failure("unavailable", /^\w*Error\b.*/m.exec(printed.whole)?.[0] ?? "It wrote no report.");
}

function readMetrics({ runtimeError, audits }: z.infer<typeof Report>): Omit<Metrics, "INP"> {
  if (runtimeError) throw new Failure("unavailable", runtimeError.message);
  const [LCP, CLS, TBT, speedIndex] = METRICS.map((name) => audits[name]?.numericValue);
  if (LCP === undefined || CLS === undefined) throw new Failure("unavailable", "Its report has no LCP or no CLS.");

  return {
    LCP: Math.round(LCP),
    CLS: roundScore(CLS),
    TBT: TBT === undefined ? null : Math.round(TBT),
    speedIndex: speedIndex && Math.round(speedIndex),
  };
}

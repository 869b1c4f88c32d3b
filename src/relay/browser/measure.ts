import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { Measurement, Metrics, type PerfReport, type PerfRequest } from "../../core/protocol/browser.ts";
import { ProjectReader } from "../evidence/project-reader.ts";
import type { Root } from "../root.ts";
import { type Browser, withBrowser } from "./browser.ts";
import type { Destination } from "./destination.ts";
import { findLighthouse, type Lighthouse } from "./find.ts";
import { measureVitals, roundScore, runLighthouse } from "./metrics.ts";
import { ScreenshotStore } from "./screenshot-store.ts";
import { cleanPageText, load, Tab } from "./tab.ts";

/** One load differs from the next by about this much, or by a tenth. */
const NOISE: Record<keyof Metrics, number> = { LCP: 100, CLS: 0.01, TBT: 50, INP: 24, speedIndex: 100 };

const Baseline = Measurement.extend({ click: z.string().optional() });

interface Run {
  url: string;
  click: string | undefined;
  lighthouse: Lighthouse | undefined;
  signal: AbortSignal;
}

export async function measure(
  root: Root,
  destination: Destination,
  { phase = "before", click }: PerfRequest,
  signal: AbortSignal,
): Promise<PerfReport> {
  const store = new ScreenshotStore([destination.root, destination.page]);
  const saved = phase === "after" ? await store.latest("before.json") : undefined;
  const before = saved && parseJson(Baseline, saved.content.toString());
  const installed = findLighthouse(root.path);
  // A comparison needs the same method twice, even if Lighthouse has been installed in between.
  const lighthouse = before?.method === "browser" ? undefined : installed;
  const run = { url: destination.url, click: click || undefined, lighthouse, signal };
  const options = { destination, signal, needsPort: lighthouse !== undefined };
  const { now, errors, notes } = await withBrowser(options, (browser) => measureIn(browser, run));

  if (phase === "before") await store.save("before.json", JSON.stringify({ ...now, click: run.click }));
  else if (!before) notes.push('This page has no "before" to compare with.');
  else if (before.method !== now.method) {
    notes.push(`"before" was measured by ${before.method}, and the two methods do not compare. Measure it again.`);
  } else if (before.click !== run.click) notes.push('INP is not compared, since "before" had another click or none.');
  if (!installed) notes.push("Lighthouse is not installed, so there is no speedIndex. debug_setup can add it.");
  const earlier = before && before.click !== run.click ? { ...before, INP: null } : before;
  return {
    url: cleanPageText(destination.url, 500),
    phase,
    ...now,
    comparison: earlier?.method === now.method ? compare(earlier, now) : undefined,
    ...(await assessReliability(root)),
    pageErrors: errors.length > 0 ? errors : undefined,
    notes,
  };
}

async function measureIn(browser: Browser, run: Run): Promise<{ now: Measurement; errors: string[]; notes: string[] }> {
  const { url, click, lighthouse, signal } = run;
  // A dev server compiles on the first request. Measured, that would make any "after" look better.
  const warmUp = await Tab.open(browser);
  await load(browser, warmUp, url);
  await warmUp.close();

  const tab = await Tab.open(browser);
  const { errors, notes } = await load(browser, tab, url);
  const own = await measureVitals(tab, click, signal);
  await tab.close();

  const audited = await (lighthouse &&
    runLighthouse(lighthouse, browser, url, signal).catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      const reason = cleanPageText(error.message, 300);
      notes.push(`Lighthouse ${lighthouse.version} failed, so the browser measured. ${reason}`);
      return undefined;
    }));
  if (audited)
    notes.push(`The elements${click ? " and INP" : ""} are the browser's own findings, from a separate load.`);
  const now: Measurement = audited ? { ...own, ...audited, method: "lighthouse" } : own;
  return { now, errors: [...errors], notes: [...notes, ...browser.guard.notes] };
}

function compare(earlier: Metrics, later: Metrics): PerfReport["comparison"] {
  const comparison: PerfReport["comparison"] = {};
  for (const name of Metrics.keyof().options) {
    const [before, after] = [earlier[name], later[name]];
    if (typeof before !== "number" || typeof after !== "number") continue;
    const change = roundScore(after - before);
    const isNoise = Math.abs(change) <= Math.max(NOISE[name], before / 10);
    comparison[name] = { before, after, change, verdict: isNoise ? "same" : change < 0 ? "better" : "worse" };
  }
  return comparison;
}

const MANIFESTS_READ = 50;
const TAURI_CONFIG = /(?:^|\/)(?:tauri\.conf\.json5?|Tauri\.toml)$/;

const Names = z.record(z.string(), z.unknown()).optional();
const Manifest = z.object({ dependencies: Names, devDependencies: Names });

type Reliability = Pick<PerfReport, "metricsReliability" | "caveat" | "advice">;

const TAURI: Reliability = {
  metricsReliability: "low",
  caveat:
    "This is a Tauri project, and the page was measured in headless Chrome. The app runs in the system's webview, with Tauri's commands, which fail here.",
  advice: "Profile in the app's own web inspector, and time slow commands on the Rust side.",
};

const ELECTRON: Reliability = {
  metricsReliability: "low",
  caveat:
    "This is an Electron project, and the page was measured in headless Chrome, without its preload script or its main process.",
  advice: "Profile in the window's own DevTools, or record a trace with Electron's contentTracing.",
};

/** How far to trust the metrics. A Tauri or Electron page behaves differently outside its webview. */
async function assessReliability(root: Root): Promise<Reliability> {
  const { project } = await ProjectReader.from(root, undefined);
  const files = await project.files();
  if (files.some((path) => TAURI_CONFIG.test(path))) return TAURI;

  const manifests = files.filter((path) => /(?:^|\/)package\.json$/.test(path)).sort((a, b) => a.length - b.length);
  const names = (await project.readAllowed(manifests.slice(0, MANIFESTS_READ))).flatMap(({ lines }) => {
    const { dependencies, devDependencies } = parseJson(Manifest, lines.join("\n")) ?? {};
    return Object.keys({ ...dependencies, ...devDependencies });
  });
  if (names.includes("@tauri-apps/api")) return TAURI;
  return names.includes("electron") ? ELECTRON : { metricsReliability: "high" };
}

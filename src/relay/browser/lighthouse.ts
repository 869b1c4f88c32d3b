import { readFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as z from "zod";
import { withDeadline } from "../../core/deadline.ts";
import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import type { Metrics } from "../../core/protocol/browser.ts";
import { Output } from "../run/output.ts";
import { ProcessTree } from "../run/process-tree.ts";
import type { Browser } from "./browser.ts";
import type { Lighthouse } from "./find.ts";
import { DEFAULT_VIEWPORT } from "./tab.ts";
import { roundScore } from "./vitals.ts";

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
  lighthouse: Lighthouse,
  browser: Browser,
  url: string,
  signal: AbortSignal,
): Promise<Omit<Metrics, "INP">> {
  const { runtimeError, audits } = await runAudit(lighthouse, browser, url, signal);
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

async function runAudit(
  { path }: Lighthouse,
  { port, userAgent, folder }: Browser,
  url: string,
  signal: AbortSignal,
): Promise<z.infer<typeof Report>> {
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
  if (report) return report;
  throw new Failure("unavailable", /^\w*Error\b.*/m.exec(printed.whole)?.[0] ?? "It wrote no report.");
}

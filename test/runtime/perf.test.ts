import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, write } from "../support/projects.ts";
import { agentFor, html, site, viteSite } from "./pages.ts";

const PROSE = "Boots and coats for the cold, at half their price until the end of the month. ".repeat(30);

const page = (slot: string) =>
  html(`<div id="slot" style="${slot}"></div><main style="height:600px"><p id="pitch" style="margin:0">${PROSE}</p>
<a id="buy" href="/checkout">Buy</a></main><script type="module" src="/main.js"></script>`);

const SHOP = {
  "index.html": page(""),
  "main.js": `const block = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };
document.querySelector("#buy").onclick = () => block(300);
new PerformanceObserver(() => setTimeout(() => {
  document.querySelector("#slot").innerHTML = '<div style="height:300px;background:gold"></div>';
  block(250);
}, 700)).observe({ type: "largest-contentful-paint", buffered: true });\n`,
};

test.for(["browser", "lighthouse"])(
  "a planted layout shift shows and goes with its fix, by %s",
  async (method, context) => {
    const { root, origin } = await viteSite(context, SHOP);
    const { measure } = await agentFor(context, root, [origin], { lighthouse: method === "lighthouse" });

    const before = await measure({ phase: "before", click: "#buy" });
    expect(before, before.text).toMatchObject({
      method,
      lcpElement: expect.stringContaining("p#pitch"),
      shifts: [{ element: expect.stringContaining("main") }],
      metricsReliability: "high",
    });
    expect(before.CLS).toBeGreaterThan(0.1);
    expect(before.LCP).toBeGreaterThan(0);
    expect(before.TBT).toBeGreaterThanOrEqual(195);
    expect(before.INP).toBeGreaterThanOrEqual(296);
    expect(before.speedIndex > 0).toBe(method === "lighthouse");

    write(root, { "index.html": page("height:300px") });
    const after = await measure({ phase: "after" });
    expect(after).toMatchObject({ method, CLS: 0, INP: null, shifts: [] });
    expect(after.comparison.CLS).toEqual({ before: before.CLS, after: 0, change: -before.CLS, verdict: "better" });
    expect(after.comparison.INP).toBeUndefined();
  },
);

test("two methods are never compared, and a webview's figures come with a caveat", async (context) => {
  const { origin } = await site((_, response) => response.end(html("<h1>Notes</h1>")));
  const root = repository({ files: { "src-tauri/tauri.conf.json": "{}" } });
  const { measure, home, user } = await agentFor(context, root, [origin], { lighthouse: true });
  expect(await measure()).toMatchObject({
    method: "lighthouse",
    metricsReliability: "low",
    caveat: expect.stringContaining("Tauri"),
  });

  rmSync(join(home, "tools/node_modules"));
  write(join(home, "tools/node_modules/lighthouse"), {
    "package.json": '{"name": "lighthouse", "version": "13.0.0"}',
    "cli/index.js": "",
    "core/index.js": 'throw new Error("This needs a newer Node");',
  });
  rmSync(join(root, "src-tauri"), { recursive: true });
  write(root, { "package.json": '\ufeff{"devDependencies": {"electron": "^30"}}' });
  const after = await measure({ phase: "after" });
  expect(after).toMatchObject({ method: "browser", metricsReliability: "low" });
  expect(after.comparison).toBeUndefined();
  expect(after.notes.join("\n")).toMatch(/Lighthouse 13.0.0 failed.*newer Node\n.*do not compare/);

  expect(await user.fail("debug_perf", { click: "#nothing" })).toMatchObject({ code: "not_found" });
});

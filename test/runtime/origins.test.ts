import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findBrowser, findLighthouse } from "../../src/relay/browser/find.ts";
import { readProc } from "../../src/relay/run/processes.ts";
import { runCli } from "../support/cli.ts";
import { repository, scratch, write } from "../support/projects.ts";
import { agentFor, html, site } from "./pages.ts";

test("only listed origins open, and a refusal names the command that lists one", async (context) => {
  const { origin, requests } = await site((_, response) => response.end(html("<h1>Hello</h1>")));
  const root = repository();
  const { user, see, env, starts } = await agentFor(context, root, []);
  const refusal = (url?: string) => user.fail("debug_visual", { action: "screenshot", url });
  const allow = (...args: string[]) => runCli(["allow", ...args], { cwd: root, env });

  expect((await refusal()).message).toContain("dejabug serve");
  await allow("--all");
  expect(await refusal(origin)).toMatchObject({
    code: "refused",
    message: expect.stringContaining(`dejabug allow --origin ${origin}`),
  });
  expect(await user.fail("debug_perf", { url: origin })).toMatchObject({ code: "refused" });
  for (const bad of ["localhost:3000", "http://*.localhost", `file://${root}`]) {
    expect((await allow("--origin", bad)).stderr).toContain("cannot be allowed");
  }

  expect((await allow("--origin", `${origin}/any/page`)).stdout).toContain(`and open ${origin}.`);
  const other = await site();
  const bare = other.origin.slice("http:".length);
  for (const url of [
    `file://${root}/main.mjs`,
    "data:text/html,hi",
    `view-source:${origin}`,
    bare,
    `${origin}@${bare.slice(2)}`,
  ]) {
    expect(await refusal(url), url).toMatchObject({ code: "refused" });
  }
  expect([starts(), requests, other.requests]).toEqual([[], [], []]);
  expect(await see("inspect", { url: `${origin.slice("http://".length)}/cart` })).toMatchObject({ count: 1 });
  expect(requests[0]).toEqual({ url: "/cart", agent: expect.stringContaining("Dejabug/") });

  expect((await allow("--remove", "--origin", origin)).code).toBe(0);
  expect(await refusal(origin)).toMatchObject({ code: "refused" });
  expect((await allow("--remove", "--origin", origin)).stderr).toContain("is not in the list");
});

test("a page cannot lead the browser elsewhere, under Lighthouse either", async (context) => {
  const other = await site();
  const root = repository();
  const { origin, requests } = await site(({ url }, response) => {
    const location = { "/redirect": other.origin, "/to-file": `file://${root}/main.mjs` }[url];
    if (location) return response.writeHead(302, { location }).end();
    if (url === "/download") return response.writeHead(200, { "content-disposition": "attachment" }).end("a,b");
    if (url === "/script") return response.end(html(`<h1>Stayed</h1><script>location = "${other.origin}"</script>`));
    return response.end(
      html(`<h1>Frames</h1><iframe src="${other.origin}/frame"></iframe><iframe src="/redirect"></iframe>
<object data="${other.origin}/object"></object><button onclick="open('${other.origin}/popup')">Open</button>
<script type="speculationrules">{"prerender": [{"urls": ["${other.origin}/prerender"]}], "prefetch": [{"urls": ["${other.origin}/prefetch"]}]}</script>`),
    );
  });
  const { user, see, measure, internet } = await agentFor(context, root, [origin], { lighthouse: true });
  const refusal = (url: string) => user.fail("debug_visual", { action: "screenshot", url });
  const remedy = expect.stringContaining(`dejabug allow --origin ${other.origin}`);

  expect(await refusal("/redirect")).toMatchObject({ code: "refused", message: remedy });
  expect(await refusal("/to-file")).toMatchObject({ code: "refused" });
  expect(await refusal("/download")).toMatchObject({ code: "refused", message: expect.stringContaining("download") });
  expect(await see("inspect", { url: "/script" })).toMatchObject({ url: `${origin}/script`, notes: [remedy] });
  expect(await measure({ click: "button" })).toMatchObject({
    method: "lighthouse",
    notes: expect.arrayContaining([remedy]),
  });
  expect(requests).toContainEqual({ url: "/redirect", agent: expect.stringMatching(/Dejabug\/.*Lighthouse/) });
  expect(other.requests).toEqual([]);
  expect(internet.requests).toEqual([]);
});

test.skipIf(process.platform !== "linux")("a killed relay leaves no browser and no profile", async (context) => {
  const { origin, requests } = await site(() => {});
  const { user, relay, starts } = await agentFor(context, repository(), [origin]);
  const call = user.send("debug_visual", { action: "screenshot" });
  await expect.poll(() => requests.length).toBeGreaterThan(0);
  const [{ pid, profile }] = starts();
  const isLeft = () => [readProc(`${pid}/cmdline`) !== "", existsSync(profile)];
  expect(isLeft()).toEqual([true, true]);

  relay.child.kill("SIGKILL");
  await expect.poll(isLeft).toEqual([false, false]);
  expect((await call).isError).toBe(true);
});

test("a project's own Lighthouse or browser is never taken for the user's", () => {
  const install = (folder: string, bin: string) => {
    write(join(folder, "node_modules/lighthouse"), {
      "package.json": '{"name": "lighthouse", "version": "12.0.0"}',
      "cli/index.js": "",
    });
    mkdirSync(join(folder, bin));
    symlinkSync(join(folder, "node_modules/lighthouse/cli/index.js"), join(folder, bin, "lighthouse"));
    symlinkSync(process.execPath, join(folder, bin, "chromium"));
    return join(folder, bin);
  };
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("DEJABUG_CONFIG_PATH", join(scratch(), "config.json"));
  vi.stubEnv("CHROME_PATH", "");
  const root = scratch();
  vi.stubEnv("PATH", `${install(scratch(), "node_modules/.bin")}:${install(root, "bin")}`);
  expect(findLighthouse(root)).toBeUndefined();
  expect(findBrowser(root) ?? "").not.toMatch(/bin\/chromium$/);

  vi.stubEnv("PATH", install(scratch(), "bin"));
  expect(findLighthouse(root)).toMatchObject({ version: "12.0.0" });
});

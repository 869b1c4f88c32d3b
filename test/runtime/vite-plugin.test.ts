import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { newPage } from "../accounts/support/chromium.ts";
import { REPOSITORY } from "../support/cli.ts";
import { write } from "../support/projects.ts";
import { ask, proxyFor, reporter, startVite } from "./proxied.ts";
import { webProject } from "./web-tools.ts";

/** A desktop app in app/, with the package that a gateway hands out. */
function desktopApp(context) {
  const root = webProject(context, {
    "app/index.html": `<!doctype html><html><head>
<meta http-equiv="Content-Security-Policy" content="default-src 'self'; connect-src ws:">
</head><body><script type="module" src="/main.ts"></script></body></html>`,
    "app/main.ts": 'type A = 1;\n\nthrow new Error("No window");\n',
    "app/vite.config.js":
      'import dejabug from "dejabug/vite";\nexport default { cacheDir: ".vite", plugins: [dejabug()] };',
  });
  const installed = join(root, "app/node_modules/dejabug");
  mkdirSync(installed, { recursive: true });
  execFileSync("tar", ["-xzf", join(REPOSITORY, "dist/dejabug.tgz"), "--strip-components=1", "-C", installed]);
  return root;
}

test("a webview is captured with the proxy's rules, and a page that also has the proxy only once", async (context) => {
  const root = desktopApp(context);
  const proxy = await proxyFor(root);
  proxy.upstream = await startVite(root, proxy.env, "app");
  const [webview, browser] = [await newPage(context), await newPage(context)];
  await webview.addInitScript("window.__TAURI_INTERNALS__ = {}");
  await webview.goto(proxy.upstream);
  await proxy.signal("load");
  await browser.goto(proxy.origin);
  await proxy.signal("load", "", 2);
  const place = { kind: "error", file: "app/main.ts", line: 3 };
  expect(proxy.signals).toMatchObject(
    ["webview", "browser"].flatMap((source) => [{ source, ...place }, { kind: "load" }]),
  );

  const report = await reporter(proxy.upstream);
  for (const headers of [{ origin: "http://localhost:1" }, { host: "other.example" }, { "x-dejabug-token": "0" }])
    expect((await report(["Foreign"], headers)).status).toBe(403);
  expect((await ask(`${proxy.upstream}/__dejabug/capture.js`, { origin: "http://localhost:1" })).status).toBe(403);
  expect(proxy.signals).toHaveLength(4);
});

test("it does nothing without `dejabug serve`, or in a build, and has types", async (context) => {
  const root = desktopApp(context);
  const cwd = join(root, "app");
  expect((await ask(await startVite(root, {}, "app"))).text).not.toContain("dejabug");
  const env = { ...process.env, ...(await proxyFor(root)).env };
  execFileSync(process.execPath, ["../node_modules/vite/bin/vite.js", "build"], { cwd, env });
  expect(readFileSync(join(cwd, "dist/index.html"), "utf8")).not.toContain("dejabug");

  write(cwd, {
    "typed.ts": 'import dejabug from "dejabug/vite";\nexport const plugin: import("vite").Plugin = dejabug();',
  });
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  execFileSync(process.execPath, ["../node_modules/typescript/bin/tsc", ...flags, "typed.ts"], { cwd });
});

test("a project that has not installed Dejabug can load it from the environment", async (context) => {
  const root = webProject(context, {
    "index.html": "<p>",
    "vite.config.js": `const path = process.env.DEJABUG_VITE_PLUGIN;
export default { cacheDir: ".vite", plugins: [path && import(path).then((plugin) => plugin.default())] };`,
  });
  const proxy = await proxyFor(root);
  const built = pathToFileURL(join(REPOSITORY, "dist/vite.mjs")).href;
  proxy.upstream = await startVite(root, { ...proxy.env, DEJABUG_VITE_PLUGIN: built });
  await (await newPage(context)).goto(proxy.upstream);
  expect((await proxy.signal("load")).source).toBe("browser");
});

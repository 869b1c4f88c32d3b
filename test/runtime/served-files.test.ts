import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, scratch, write } from "../support/projects.ts";
import { agentFor, html, site, viteSite } from "./pages.ts";

test("a dev server is no way around the read rules", async (context) => {
  const { root, origin } = await viteSite(context, {
    ".gitignore": "node_modules\n.vite\ncoverage\n*.local.*\n",
    "index.html": html("<h1>Shop</h1>"),
    "config.js": 'export const password = "hush";',
    "credentials.json": '{"word": "hush"}',
    "public/secrets.txt": "hush",
  });
  const outside = scratch();
  write(outside, { "diary.html": html("hush") });
  symlinkSync(outside, join(root, "linked"));
  write(root, { "notes.local.txt": "hush", "report.local.html": html("hush"), "coverage/index.html": html("hush") });
  const { user, see } = await agentFor(context, root, [origin]);

  for (const url of [
    "/credentials.json",
    "/secrets.txt",
    "/config.js",
    "/notes.local.txt?raw",
    "/report.local.html",
    "/report.local",
    "/%63overage/",
    `/@fs${root}/coverage/index.html`,
    "/linked/diary.html",
  ]) {
    const { content } = await user.send("debug_visual", { action: "inspect", url, query: "body" });
    expect.soft(content[0].text, url).toMatch(/refused|may not open|only HTML/);
    expect.soft(content[0].text, url).not.toContain("hush");
  }
  expect(await user.fail("debug_perf", { url: "/secrets.txt", click: "hush" })).toMatchObject({ code: "refused" });
  for (const url of ["/settings/credentials", "/coverage", `/reset/${"a".repeat(300)}`]) {
    expect((await see("inspect", { url })).text, url).toContain("Shop");
  }
});

test("nor is a redirect or a frame, and a dev server's own commands are not called", async (context) => {
  const root = repository({ files: { ".gitignore": "coverage\n", "apps/web/package.json": "{}" } });
  write(root, { "apps/web/coverage/index.html": "hush" });
  const { origin, requests } = await site(({ url }, response) => {
    if (url === "/go") return response.writeHead(302, { location: "/coverage/" }).end();
    return response.end(html('<h1>Shop</h1><iframe src="/coverage/index.html"></iframe>'));
  });
  const { user, see } = await agentFor(context, root, [origin]);

  for (const url of ["/go", "/__open-in-editor?file=a.js", "/__nextjs_launch-editor", "/a/..%2f..%2fb.html"]) {
    const { isError } = await user.send("debug_visual", { action: "inspect", url });
    expect.soft(isError, url).toBe(true);
  }
  expect((await see("inspect")).notes).toEqual([expect.stringContaining("is ignored by git")]);
  expect(requests.map(({ url }) => url).filter((url) => url !== "/favicon.ico")).toEqual(["/go", "/"]);
});

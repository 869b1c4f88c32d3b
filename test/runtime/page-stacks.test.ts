import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { newPage } from "../accounts/support/chromium.ts";
import { repository, write } from "../support/projects.ts";
import { ask, listen, proxyFor, reporter, site } from "./proxied.ts";
import { webProject } from "./web-tools.ts";

const SOURCE = "type A = 1;\n\nexport function total(order) {\n  return order.coupon.amount;\n}\n";

function compiled(source: string, link = "cart.js.map") {
  const { code, map } = transformSync(source, { loader: "ts", sourcemap: true, sourcefile: "../src/cart.ts" });
  return { "/out/cart.js": `${code}//# sourceMappingURL=${link}\n`, "/out/cart.js.map": map };
}

async function serving(files) {
  const { server, origin } = await site(files);
  const proxy = await proxyFor(repository({ files: { "src/cart.ts": SOURCE } }), origin);
  return { server, proxy, report: await reporter(proxy.origin), script: `${proxy.origin}/out/cart.js?t=17` };
}

test("the stacks of Chrome, Firefox and Safari become one text", async () => {
  const { proxy, report, script } = await serving(compiled(SOURCE));
  const library = `${proxy.origin}/node_modules/.vite/deps/lib.js?v=1a2b:9:1`;
  await report([
    `Error: No\n    at call (${library})\n    at total (${script}:2:3)\n    at ${script}:1:1`,
    `Error: No\ncall@${library}\nasync*total@${script}:2:3\nsetTimeout handler*start/<@${script}:1:1`,
    `Error: No\ncall@${library}\nforEach@[native code]\ntotal@${script}:2:3\nmodule code@${script}:1:1`,
  ]);
  const text =
    "Error: No\n    at call (node_modules/.vite/deps/lib.js:9:1)\n    at total (src/cart.ts:4:3)\n    at src/cart.ts:3:8";
  expect(proxy.signals).toMatchObject(Array(3).fill({ text, file: "src/cart.ts", line: 4 }));
});

test("a stack is mapped by the code that the page was served, though it has changed since", async () => {
  const files = compiled(SOURCE);
  const { server, proxy, report, script } = await serving(files);
  const asked = [];
  server.on("request", ({ url }) => asked.push(url));
  await ask(script, { "sec-fetch-dest": "script" });
  await expect.poll(() => asked).toContain("/out/cart.js.map");
  Object.assign(files, compiled(`\n\n${SOURCE}`));
  await report([`Error: No\n    at total (${script}:2:3)`, `Error: No\n    at total (${script}8:2:3)`]);
  expect(proxy.signals.map(({ line }) => line)).toEqual([4, 6]);
});

test("nothing is fetched from another server, and a broken map loses no error", async () => {
  const asked = [];
  const other = await listen(({ url }, response) => response.end(String(asked.push(url))));
  const broken = { "/out/bad.js": "//# sourceMappingURL=bad.js.map", "/out/bad.js.map": "{" };
  const { proxy, report, script } = await serving({ ...compiled(SOURCE, `${other.origin}/cart.js.map`), ...broken });
  await report([
    `Error: No\n    at ${script}:2:3\n    at ${other.origin}/a.js?k=1:1:1\n    at ${proxy.origin}/out/bad.js:1:1`,
  ]);
  expect(proxy.signals[0].text).toBe(
    `Error: No\n    at /out/cart.js:2:3\n    at ${other.origin}/a.js:1:1\n    at /out/bad.js:1:1`,
  );
  expect(proxy.signals[0].file).toBeUndefined();
  expect(asked).toEqual([]);
});

test.for(["source-map", "eval-source-map", "eval"])(
  "webpack's %s gives the file and line",
  async (devtool, context) => {
    const root = webProject(context, {
      "src/index.js": 'import { total } from "./cart.js";\ntotal({});\n',
      "src/cart.js": SOURCE.replace("type A = 1;", "// The cart."),
    });
    write(root, { "webpack.config.cjs": `module.exports = ${JSON.stringify({ mode: "development", devtool })};` });
    execFileSync(process.execPath, ["node_modules/webpack/bin/webpack.js"], { cwd: root });
    const built = (name: string) => readFileSync(join(root, "dist", name));
    const { origin } = await site({
      "/": '<script src="/main.js"></script>',
      "/main.js": built("main.js"),
      "/main.1a2b.hot-update.js": "",
      ...(devtool === "source-map" && { "/main.js.map": built("main.js.map") }),
    });
    const proxy = await proxyFor(root, origin);
    const page = await newPage(context);
    await page.goto(proxy.origin);
    const error = await proxy.signal("error");
    expect(error).toMatchObject({ file: "src/cart.js", line: 4 });
    await page.addScriptTag({ url: "/main.1a2b.hot-update.js" });
    await proxy.signal("update");
  },
);

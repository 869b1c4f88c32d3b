import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { newBrowser } from "../accounts/support/chromium.ts";
import { watch } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";
import { listen } from "../support/listen.ts";
import { developer, needsJobTools } from "./support.ts";

async function inspected(cwd: string, flag: string, script: string) {
  const port = await freePort();
  const node = watch(spawn(process.execPath, [`${flag}=${port}`, script], { cwd }));
  onTestFinished(() => void node.child.kill("SIGKILL"));
  await expect.poll(() => node.printed.stderr).toContain("Debugger listening");
  return { ...node, port };
}

test("a running Node process is paused, stepped, and released as it was", async () => {
  const dev = await developer({
    "a.js": "let ticks = 0;\nsetInterval(() => {\n  ticks++;\n  console.log('tick');\n}, 20);\n",
  });
  const node = await inspected(dev.root, "--inspect", "a.js");
  await node.said("tick");
  expect(await dev.do("reset", { attach: { port: node.port } })).toMatchObject({ state: "running" });
  expect(await dev.do("set_breakpoint", { file: "a.js", line: 3 })).toMatchObject({ verified: true });
  expect(await dev.do("wait_for_pause")).toMatchObject({ line: 3 });
  expect(await dev.do("step_over")).toMatchObject({ line: 4 });

  await dev.do("stop");
  await node.said("tick", node.printed.stdout.split("tick").length + 5);
});

test("under --inspect-brk, a file that is compiled and loaded later misses no breakpoint", async (context) => {
  needsJobTools(context);
  const files = {
    "src/a.ts": 'import { twice } from "./b";\ntwice(4);\n',
    "src/b.ts": "export function twice(n: number) {\n  return n * 2;\n}\n",
  };
  const dev = await developer(files, { build: ["tsc", "src/a.ts", "--outDir", "dist", "--sourceMap", "--noCheck"] });
  const node = await inspected(dev.root, "--inspect-brk", "dist/a.js");
  await dev.do("reset", { attach: { port: node.port } });
  expect(await dev.do("wait_for_pause")).toMatchObject({ reason: "entry" });
  await dev.do("set_breakpoint", { file: "src/b.ts", line: 2 });
  expect(await dev.do("resume")).toMatchObject({ file: "src/b.ts", line: 2, locals: { n: "4" } });
  expect(await dev.do("resume")).toMatchObject({ state: "exited" });
  expect((await node.ended).code).toBe(0);
});

test("a page in Chromium is debugged through its minified bundle, across a reload", async (context) => {
  needsJobTools(context);
  const dev = await developer(
    {
      "index.html": '<button>Add</button><script src="/dist/app.js"></script>',
      "src/app.ts": `function add(quantity: string) {
        const count = 1 + quantity;
        document.title = count;
        console.log("added", count);
      }
      document.querySelector("button").onclick = () => add("2");
      add("0");`,
    },
    { build: ["esbuild", "src/app.ts", "--bundle", "--minify", "--sourcemap", "--outfile=dist/app.js"] },
  );
  const site = createServer(({ url }, response) => {
    const file = join(dev.root, url === "/" ? "index.html" : url);
    response.writeHead(existsSync(file) ? 200 : 404, url === "/" ? { "content-type": "text/html" } : {});
    response.end(existsSync(file) ? readFileSync(file) : "");
  });
  const [sitePort, port] = [await listen(site), await freePort()];
  const browser = await newBrowser(context, [`--remote-debugging-port=${port}`]);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${sitePort}/`);
  await browser.newPage();

  expect((await dev.fail("reset", { attach: { port } })).message).toContain(`http://127.0.0.1:${sitePort}/`);
  await dev.do("reset", { attach: { port, page: String(sitePort) } });
  await dev.do("set_breakpoint", { file: "src/app.ts", line: 3 });
  const clicked = page.click("button");
  expect(await dev.do("wait_for_pause")).toMatchObject({
    stack: ["#0 add src/app.ts:3", expect.anything()],
    locals: { count: "'12'" },
  });
  expect(await dev.do("resume", { timeoutMs: 500 })).toMatchObject({ output: "added 12" });
  await clicked;

  const reloaded = page.reload();
  expect(await dev.do("wait_for_pause")).toMatchObject({ line: 3, locals: { count: "'10'" } });
  await dev.do("stop");
  await reloaded;
  expect(await page.title()).toBe("10");
});

test("a port with no inspector says how to open one", async () => {
  const dev = await developer({});
  expect((await dev.fail("reset", { attach: { port: await freePort() } })).message).toContain("--inspect=");
});

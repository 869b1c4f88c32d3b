import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { newPage } from "../accounts/support/chromium.ts";
import { write } from "../support/projects.ts";
import { proxyFor, startVite } from "./proxied.ts";
import { webProject } from "./web-tools.ts";

/** The types go when it is compiled, so that no line stays where it was. */
const CART = `interface Order {
  sum: number;
  coupon?: { amount: number };
}

export function total(order: Order): number {
  return order.sum - order.coupon!.amount;
}

export async function pay(): Promise<void> {
  await null;
  throw new RangeError("The card was declined");
}

export async function stock(): Promise<void> {
  await fetch("/api/stock?session=hunter2", { method: "POST", body: "private" });
}
`;
const label = (text: string) =>
  `document.querySelector("h1")!.textContent = "${text}";\nif (import.meta.hot) import.meta.hot.accept();\n`;
const APP = {
  "index.html": `<!doctype html>
<html><head><title>Shop</title></head><body><h1></h1>
<button id="total">Total</button><button id="pay">Pay</button><button id="stock">Stock</button>
<script type="module" src="/src/main.ts"></script></body></html>`,
  "src/main.ts": `import { pay, stock, total } from "./cart.ts";
import "./label.ts";

type Action = () => unknown;
const actions: Record<string, Action> = { total: () => total({ sum: 5 }), pay, stock };
for (const [id, action] of Object.entries(actions)) document.getElementById(id)!.onclick = () => void action();
`,
  "src/cart.ts": CART,
  "src/label.ts": label("First"),
};

async function shop(context, files: Record<string, string> = APP, folder = ".", path = "/") {
  const root = webProject(context, files);
  const proxy = await proxyFor(root, await startVite(root, {}, folder));
  const page = await newPage(context);
  await page.goto(proxy.origin + path);
  await proxy.signal("load");
  return { root, proxy, page };
}

const signatureOf = ({ text }) => recognise(text).errors[0].signature;

test("an error, a rejection and a failed fetch each have their TypeScript file and line", async (context) => {
  const { proxy, page } = await shop(context);
  for (const id of ["total", "pay", "stock"]) await page.click(`#${id}`);

  expect(await proxy.signal("request")).toMatchObject({ file: "src/cart.ts", line: 16 });
  expect(proxy.signals.map(({ kind }) => kind)).toEqual(["load", "error", "rejection", "request"]);
  const [, error, rejection, request] = proxy.signals;
  expect(error).toMatchObject({ source: "browser", level: "error", from: "/", file: "src/cart.ts", line: 7 });
  expect(error.text).toMatch(
    /^Uncaught TypeError: Cannot read .*'amount'\)\n {4}at total \(src\/cart.ts:7:\d+\)\n {4}at .*src\/main.ts:5:/,
  );
  expect(rejection).toMatchObject({ file: "src/cart.ts", line: 12 });
  expect(rejection.text).toMatch(/^Uncaught \(in promise\) RangeError: The card was declined\n/);
  expect(request.text).toMatch(/^POST http:\/\/localhost\/api\/stock 404\n {4}at stock \(src\/cart.ts:16:/);
  expect(JSON.stringify(proxy.signals)).not.toMatch(/hunter2|private/);
  for (const { text } of [error, rejection, request]) expect(recognise(text).hasError).toBe(true);
});

test("an error keeps its signature across edits, reloads and checkouts", async (context) => {
  const [one, other] = [await shop(context), await shop(context)];
  for (const { page } of [one, other]) await page.click("#total");
  write(one.root, { "src/cart.ts": `// Moved down.\n\n${CART}` });
  await one.proxy.signal("load", "", 2);
  await one.page.click("#total");

  const errors = [
    await one.proxy.signal("error"),
    await one.proxy.signal("error", "", 2),
    await other.proxy.signal("error"),
  ];
  expect(errors.map(({ line }) => line)).toEqual([7, 9, 7]);
  expect(errors[2].text).toBe(errors[0].text);
  expect(new Set(errors.map(signatureOf)).size).toBe(1);
});

test("hot reload works, and a build error has its file and line", async (context) => {
  const { root, proxy, page } = await shop(context);
  // In one step. Vite would take a file that is emptied and then filled for two changes, and load the empty one.
  const save = (text: string) => renameSync(join(write(root, { draft: text }), "draft"), join(root, "src/label.ts"));
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(new URL(socket.url()).host));
  await page.reload();
  await proxy.signal("load", "", 2);
  await page.evaluate("window.kept = true");
  save(label("Second"));
  await proxy.signal("update", "/src/label.ts");
  expect(await page.textContent("h1")).toBe("Second");
  expect(await page.evaluate("window.kept")).toBe(true);
  expect([...new Set(sockets)]).toEqual([new URL(proxy.origin).host]);

  save(`type A = 1;\n\nconst broken: A = ;\n${label("Third")}`);
  const syntax = await proxy.signal("build");
  expect(syntax).toMatchObject({ level: "error", file: "src/label.ts", line: 3 });
  expect(recognise(syntax.text).hasError).toBe(true);
  await proxy.signal("console", "Failed to reload");

  save(`type A = 1;\n\n\nimport "./gone.ts";\n${label("Third")}`);
  expect(await proxy.signal("build", "gone.ts")).toMatchObject({ file: "src/label.ts", line: 4 });
  await proxy.signal("console", "Failed to reload", 2);
  expect(proxy.matching("update")).toHaveLength(1);
  expect(JSON.stringify(proxy.matching("build"))).not.toContain(root);

  save(label("Fourth"));
  await page.getByText("Fourth").waitFor();
});

test("a page that cannot be built when it opens reports that", async (context) => {
  const { proxy } = await shop(context, { ...APP, "src/label.ts": "type A = 1;\nconst broken: A = ;\n" });
  expect(await proxy.signal("build")).toMatchObject({ file: "src/label.ts", line: 2 });
});

test("in a monorepo, with a base, it tells namesakes apart and follows /@fs/", async (context) => {
  const files = {
    "apps/my shop/vite.config.js":
      'export default { base: "/shop/", cacheDir: ".vite", server: { fs: { allow: ["../.."] } } };',
    "apps/my shop/index.html": APP["index.html"].replace(
      "</body>",
      '\n<script type="module">\nnull.inline;\n</script></body>',
    ),
    "apps/my shop/src/main.ts": APP["src/main.ts"].replace("./cart.ts", "../../../packages/cart/cart.ts"),
    "apps/my shop/src/label.ts": 'type A = 1;\n\nconsole.warn("Old label");\n',
    "apps/admin/src/main.ts": "export const admin = 1;\n",
    "src/label.ts": "export const other = 1;\n",
    "packages/cart/cart.ts": CART,
  };
  const { proxy, page } = await shop(context, files, "apps/my shop", "/shop/");
  await page.click("#total");
  const error = await proxy.signal("error", "amount");
  expect(error).toMatchObject({ file: "packages/cart/cart.ts", line: 7, from: "/shop/" });
  expect(error.text).toContain("(apps/my shop/src/main.ts:5:");
  expect(await proxy.signal("console", "Old label")).toMatchObject({ file: "apps/my shop/src/label.ts", line: 3 });
  expect(await proxy.signal("error", "inline")).toMatchObject({ file: "apps/my shop/index.html", line: 6 });
});

import { expect, inject, onTestFinished, type TestContext } from "vitest";
import { newPage } from "../accounts/support/chromium.ts";
import { startCli } from "../support/cli.ts";
import { webProject } from "./web-tools.ts";

/** The type above it moves line 5 up in what the browser runs. */
export const cart = (body: string) =>
  `interface Order {\n  sum: number; coupon?: { amount: number };\n}\nexport function total(order: Order): number {\n  ${body}\n}\n`;

const APP = {
  "index.html":
    '<!doctype html><title>Shop</title><h1></h1><button>Stock</button><script type="module" src="/src/main.ts"></script>',
  "src/cart.ts": cart("return order.sum - order.coupon.amount;"),
  "src/label.ts": 'document.title = "one";\nimport.meta.hot?.accept();\n',
  "src/main.ts": `import "./label.ts";
import { total } from "./cart.ts";
type Sku = string;

document.querySelector("button").onclick = () => {
  fetch("/api/stock.json", { method: "POST" });
};
document.querySelector("h1").textContent = \`Total \${total({ sum: 5 })}\`;
`,
};

/** Starts `dejabug serve` for this user. */
export async function serve(user: { key: string }, cwd: string, args: string[], env = {}) {
  const server = startCli(["serve", ...args], {
    cwd,
    env: { DEJABUG_API_BASE: inject("gateway").url, DEJABUG_API_KEY: user.key, ...env },
  });
  onTestFinished(server.stop);
  await server.said("Relay ready");
  return server;
}

/** A real Vite app under `dejabug serve`, open in Chromium. It throws as it loads. */
export async function liveApp(context: TestContext, user, flags: string[] = [], env = {}) {
  const root = webProject(context, APP);
  const page = await newPage(context);
  await serve(user, root, [...flags, "--", "npm", "run", "dev"], env);
  const status = async () => (await user.call("debug_capture", {})).status;
  await expect.poll(async () => (await status()).serving[0]?.url).toBeTruthy();
  await page.goto((await status()).serving[0].url);

  /** Waits for the agent to be shown an error that fits. */
  async function shown(fields: object) {
    await expect.poll(async () => (await status()).errors).toContainEqual(expect.objectContaining(fields));
    return (await status()).errors.find((error) => expect.objectContaining(fields).asymmetricMatch(error));
  }
  return { root, page, status, shown };
}

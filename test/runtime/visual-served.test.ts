import { expect, inject, onTestFinished, test } from "vitest";
import { startCli } from "../support/cli.ts";
import { newUser } from "../support/users.ts";
import { html, laptop, pictureOf } from "./pages.ts";
import { webProject } from "./web-tools.ts";

test("the page that dejabug serve serves opens with no url and no grant", async (context) => {
  const root = webProject(context, {
    "index.html": html('<body style="background:#003366"><h1>Shop</h1>'),
    "cart.html": html("<h1>Cart</h1>"),
  });
  const user = await newUser();
  const { env } = await laptop(context);
  const serve = startCli(["serve", "--", "npm", "run", "dev"], {
    cwd: root,
    env: { ...env, PATH: process.env.PATH, DEJABUG_API_BASE: inject("gateway").url, DEJABUG_API_KEY: user.key },
  });
  onTestFinished(() => void serve.child.kill("SIGKILL"));

  const cart = () => user.send("debug_visual", { action: "inspect", url: "/cart.html" });
  await expect.poll(async () => (await cart()).content[0].text, { interval: 500 }).toContain("name: Cart");
  const { content } = await user.send("debug_visual", { action: "screenshot" });
  expect(pictureOf(content[1]).at(600, 600)).toBe("#003366");
});

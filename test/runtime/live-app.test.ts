import { expect, test } from "vitest";
import { teammates } from "../journal/support.ts";
import { write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { cart, liveApp } from "./live-app.ts";

const FIXED = cart("return order.sum - (order.coupon?.amount ?? 0);");

test("a thrown error, a failed fetch and a build error reach the agent at their own lines, and hot reload works", async (context) => {
  const { root, page, shown } = await liveApp(context, await newUser());
  await shown({
    source: "browser",
    kind: "error",
    file: "src/cart.ts",
    line: 5,
    error: expect.stringContaining("amount"),
  });

  await page.click("button");
  await shown({
    source: "browser",
    kind: "request",
    file: "src/main.ts",
    line: 6,
    error: expect.stringContaining("404"),
  });

  await page.evaluate("window.isSamePage = true");
  write(root, { "src/label.ts": 'document.title = "two";\nimport.meta.hot?.accept();\n' });
  await expect.poll(() => page.title()).toBe("two");
  expect(await page.evaluate("window.isSamePage")).toBe(true);

  write(root, { "src/cart.ts": cart("return order.sum - ;") });
  await shown({ kind: "build", file: "src/cart.ts", line: 5 });
});

test("a reported fix says that a live page was watched, once the page has stopped having its error", async (context) => {
  const [ana, ben] = await teammates();
  const { root, page, shown } = await liveApp(context, ana);
  const { text, sessionId } = await shown({ file: "src/cart.ts", memory: { state: "unseen" } });
  const answer = await ana.debug(text);
  expect(answer.local_files_read).toContain("src/cart.ts");

  write(root, { "src/cart.ts": FIXED });
  await page.getByText("Total 5").waitFor();
  await shown({ sessionId, stopped: expect.stringContaining("reloaded") });
  const { effect } = await ana.report(answer, "worked_modified", { finalFix: "Default the coupon" });
  expect(effect).toContain("live page");
  expect((await ben.lookup(text, { project: "shop" })).fix).toMatchObject({
    evidence: "reported",
    watched: expect.stringContaining("live page was watched"),
  });
});

test("a fix that is reported while the page still fails is not watched until it stops", async (context) => {
  const dev = await newUser();
  const { root, page, shown } = await liveApp(context, dev);
  const { text, sessionId } = await shown({ file: "src/cart.ts" });
  write(root, { "src/cart.ts": cart("return 0 + order.sum - order.coupon.amount;") });
  await shown({ sessionId, count: 2 });
  await dev.teach(text, "Default the coupon");
  const { memory } = await shown({ sessionId });
  expect(memory).toMatchObject({ state: "confirmed", fix: { text: "Default the coupon" } });
  expect(memory.fix.watched).toBeUndefined();

  write(root, { "src/cart.ts": FIXED });
  await page.getByText("Total 5").waitFor();
  await shown({ sessionId, stopped: expect.any(String) });
  expect((await dev.lookup(text)).fix.watched).toContain("live page");
});

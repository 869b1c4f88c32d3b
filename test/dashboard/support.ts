import { mkdirSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { expect, type TestContext } from "vitest";
import { newPage } from "../accounts/support/chromium.ts";
import { newUser, unique } from "../support/users.ts";
import { newAddress, person } from "../support/visitor.ts";

const VIEWS = {
  wide: { width: 1280, height: 800 },
  narrow: { width: 375, height: 700 },
};

/** Someone signed in to the dashboard, with an agent in the same workspace. A team's first member owns it. */
export async function member({ team = unique("team"), email = undefined } = {}) {
  const human = await person({ team, email });
  return { ...human, team, home: `/w/${team}`, agent: await newUser({ team, email: human.email }) };
}

/** Their session in Chromium. */
export async function inChromium(context: TestContext, { cookies, gateway }) {
  const page = await newPage(context, { baseURL: gateway.url, extraHTTPHeaders: newAddress() });
  await page.context().addCookies([...cookies].map(([name, value]) => ({ name, value, url: gateway.url })));
  return page;
}

/** Checks the open page wide and light, then narrow and dark. With SCREENSHOTS naming a folder, it is pictured there. */
export async function expectUsable(page, name: string) {
  await page.evaluate(axe.source);
  for (const [view, size] of Object.entries(VIEWS)) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme: view === "wide" ? "light" : "dark" });
    const folder = process.env.SCREENSHOTS;
    if (folder) {
      mkdirSync(folder, { recursive: true });
      await page.screenshot({ path: join(folder, `${name}-${view}.png`), fullPage: true, caret: "initial" });
    }
    const { violations } = await page.evaluate("axe.run({ preload: false })");
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
    expect(found, `${name}, ${view}`).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth"), `${name}, ${view}`).toBe(size.width);
  }
  await page.setViewportSize(VIEWS.wide);
}

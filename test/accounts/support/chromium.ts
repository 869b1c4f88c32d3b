import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { afterAll, type TestContext } from "vitest";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const executablePath =
  process.env.CHROME_PATH ??
  String(process.env.PATH)
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find(existsSync);

let browser: Browser | undefined;
afterAll(() => browser?.close());

/** Real Chromium, which can reach loopback and nothing else. */
export function newBrowser({ skip }: TestContext, args: string[] = []) {
  if (!executablePath && process.env.CI) throw new Error("Chromium is not installed.");
  if (!executablePath) skip("Chromium is not on PATH, and CHROME_PATH is not set");
  return chromium.launch({
    executablePath,
    args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1", ...args],
  });
}

/** A page in a shared browser. A breach of the CSP fails the test. */
export async function newPage(context: TestContext, options = {}) {
  const { onTestFinished, expect } = context;
  browser ??= await newBrowser(context);
  const page = await browser.newPage(options);
  const violations = [];
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && violations.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(violations).toEqual([]);
  });
  return page;
}

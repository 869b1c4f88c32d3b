import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import {
  Box,
  BROWSER_LIMITS,
  type Image,
  type Seen,
  type VisualReport,
  type VisualRequest,
} from "../../core/protocol/browser.ts";
import { withBrowser } from "./browser.ts";
import type { Destination } from "./destination.ts";
import { describeElements, findArea } from "./elements.ts";
import { compareImages, ImageEditor } from "./images.ts";
import describeScript from "./page/describe.page.js" with { type: "text" };
import findScript from "./page/find.page.js" with { type: "text" };
import { ScreenshotStore } from "./screenshot-store.ts";
import { cleanPageText, DEFAULT_VIEWPORT, load, Tab } from "./tab.ts";

/** Models refuse a taller picture. */
const MAX_HEIGHT = 8_000;
/** A comparison holds several copies in memory. */
const MAX_PIXELS = 16_000_000;
const NOTHING_EARLIER =
  'There is no earlier screenshot with this url, query and size. Take one with action "screenshot", make the change, then compare.';

const Facts = z.object({ url: z.string(), title: z.string(), inView: Box, whole: Box });

interface OpenPage {
  tab: Tab;
  editor: ImageEditor;
  store: ScreenshotStore;
  request: VisualRequest;
  facts: z.infer<typeof Facts>;
  notes: string[];
}

type ActionResult = Partial<VisualReport> & { pictures?: Buffer[] };

export async function view(destination: Destination, request: VisualRequest, signal: AbortSignal): Promise<Seen> {
  const { action, query, fullPage = false, width = DEFAULT_VIEWPORT.width, height = DEFAULT_VIEWPORT.height } = request;
  const store = new ScreenshotStore([destination.root, destination.page, width, height, query || fullPage]);
  const earlier = action === "compare" ? await store.latest("screenshot.png") : undefined;
  if (action === "compare" && !earlier) throw new Failure("not_found", NOTHING_EARLIER);

  return withBrowser({ destination, signal }, async (browser) => {
    const tab = await Tab.open(browser, { width, height });
    const { errors, notes } = await load(browser, tab, destination.url);
    await tab.install(findScript, describeScript);
    await tab.call("freezePage", [], z.unknown());
    const facts = await tab.call("pageFacts", [], Facts);
    if (facts.whole.width > width) notes.push(`The page is ${facts.whole.width} px wide, so it scrolls sideways.`);

    const page = { tab, editor: new ImageEditor(browser), store, request, facts, notes };
    const act = action === "inspect" ? inspect : action === "annotate" ? annotate : screenshot;
    const { pictures = [], ...found } = await (earlier ? compare(page, earlier) : act(page));
    const images = await fitImages(page, pictures);
    const report = {
      url: cleanPageText(facts.url, 500),
      title: cleanPageText(facts.title),
      viewport: `${width}x${height}`,
      ...found,
      pageErrors: errors.size > 0 ? [...errors] : undefined,
      notes: [...notes, ...browser.guard.notes],
    };
    return { status: "done", report, images };
  });
}

async function screenshot(page: OpenPage): Promise<ActionResult> {
  const { png } = await capture(page, page.request.query);
  return { screenshot: await page.store.save("screenshot.png", png), pictures: [png] };
}

async function inspect({ tab, request: { query }, notes }: OpenPage): Promise<ActionResult> {
  const { count, elements } = await describeElements(tab, { query, limit: BROWSER_LIMITS.elements });
  if (count > elements.length) notes.push(`Only the first ${elements.length} are listed. A query can narrow them.`);
  if (count === 0 && query) notes.push("Nothing matches the query, as a CSS selector or as text.");
  return { count, elements };
}

async function annotate(page: OpenPage): Promise<ActionResult> {
  const { tab, editor, store, request, notes } = page;
  const { png, area } = await capture(page, undefined);
  const search = { query: request.query, limit: BROWSER_LIMITS.labels, shownIn: area };
  const { count, elements } = await describeElements(tab, search);
  if (count > elements.length) notes.push(`Only the first ${elements.length} are labelled. A query can narrow them.`);
  const labels = elements.map(({ role, name, text, selector, box }, index) => {
    const place = { ...box, x: box.x - area.x, y: box.y - area.y };
    return { id: index + 1, role, name: name ?? text, selector, ...place };
  });
  const labelled = await editor.label(png, labels);
  return { screenshot: await store.save("annotated.png", labelled), count, labels, pictures: [labelled] };
}

async function compare(page: OpenPage, earlier: { path: string; content: Buffer }): Promise<ActionResult> {
  const { store, request, notes } = page;
  const { png: now } = await capture(page, request.query);
  const { png, resized, ...change } = compareImages(earlier.content, now);
  const paths = { before: earlier.path, after: await store.save("after.png", now) };
  if (change.changedPixels === 0) return { ...paths, ...change, pictures: [now] };
  notes.push("The first image is the page now. The second has the changed pixels in red.");
  if (resized) notes.push(resized);
  return { ...paths, difference: await store.save("difference.png", png), ...change, pictures: [now, png] };
}

async function capture(page: OpenPage, query: string | undefined): Promise<{ png: Buffer; area: Box }> {
  const { tab, request, facts, notes } = page;
  const extent = request.fullPage ? facts.whole : facts.inView;
  const wanted = query ? await findArea(tab, query, facts.whole) : extent;
  const width = Math.min(wanted.width, BROWSER_LIMITS.side);
  const size = { width, height: Math.min(wanted.height, MAX_HEIGHT, Math.floor(MAX_PIXELS / width)) };
  if (size.width < wanted.width || size.height < wanted.height) {
    notes.push(`The picture has the first ${size.width}x${size.height} of ${wanted.width}x${wanted.height}.`);
  }
  const area = { ...wanted, ...size };
  const params = wanted === facts.inView ? {} : { clip: { ...area, scale: 1 }, captureBeyondViewport: true };
  const { data } = await tab.channel.ask("Page.captureScreenshot", params, z.object({ data: z.string() }));
  return { png: Buffer.from(data, "base64"), area };
}

async function fitImages({ editor, notes }: OpenPage, pictures: Buffer[]): Promise<Image[]> {
  const fitted = await Promise.all(pictures.map((png) => editor.fit(png, BROWSER_LIMITS.imageChars / pictures.length)));
  const scale = Math.min(...fitted.map((image) => image.scale));
  if (scale < 1) notes.push(`An image was shrunk to ${Math.round(scale * 100)}% to be sent. The saved file is whole.`);
  return fitted.map(({ mimeType, data }) => ({ mimeType, data }));
}

import pixelmatch from "pixelmatch";
import { PNG } from "pngjs";
import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import type { Box, Image } from "../../core/protocol/browser.ts";
import type { Browser } from "./browser.ts";
import canvasScript from "./page/canvas.page.js" with { type: "text" };
import { Tab } from "./tab.ts";

/** One browser draws one page the same way each time, so even a slight change of shade is the page's own. */
const THRESHOLD = 0.01;

interface Difference {
  changedPixels: number;
  changedPercent: number;
  changedRegion: Box | undefined;
  /** The later picture, faded, with what changed in red. */
  png: Buffer;
  resized: string | undefined;
}

/** Compares two screenshots. If their sizes differ, the area that only one has counts as changed. */
export function compareImages(earlier: Buffer, later: Buffer): Difference {
  const [before, after] = [decode(earlier), decode(later)];
  const width = Math.max(before.width, after.width);
  const height = Math.max(before.height, after.height);
  const marked = new PNG({ width, height });
  const options = { threshold: THRESHOLD, includeAA: true, alpha: 0.25 };
  pixelmatch(padImage(after, marked), padImage(before, marked), marked.data, width, height, options);

  const shared = { width: Math.min(before.width, after.width), height: Math.min(before.height, after.height) };
  let [changedPixels, left, top, right, bottom] = [0, width, height, 0, 0];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const at = (y * width + x) * 4;
      if (x >= shared.width || y >= shared.height) marked.data.writeUInt32BE(0xff0000ff, at);
      // What is unchanged is grey.
      if (marked.data[at] === marked.data[at + 1]) continue;
      changedPixels++;
      left = Math.min(left, x);
      top = Math.min(top, y);
      right = Math.max(right, x + 1);
      bottom = y + 1;
    }
  }
  const isResized = shared.width !== width || shared.height !== height;
  return {
    changedPixels,
    changedPercent: Number(((100 * changedPixels) / (width * height)).toPrecision(3)),
    changedRegion: changedPixels > 0 ? { x: left, y: top, width: right - left, height: bottom - top } : undefined,
    png: PNG.sync.write(marked, { filterType: 2, deflateStrategy: 0, deflateLevel: 6 }),
    resized: isResized ? `It went from ${before.width}x${before.height} to ${after.width}x${after.height}.` : undefined,
  };
}

function decode(png: Buffer): PNG {
  try {
    return PNG.sync.read(png);
  } catch {
    throw new Failure("not_found", 'The earlier screenshot is damaged. Take another with action "screenshot".');
  }
}

function padImage(picture: PNG, { width, height }: PNG): Buffer {
  if (picture.width === width && picture.height === height) return picture.data;
  const canvas = new PNG({ width, height, fill: true });
  PNG.bitblt(picture, canvas, 0, 0, picture.width, picture.height, 0, 0);
  return canvas.data;
}

/** Labels and shrinks screenshots in a browser tab, since the browser has the fonts and the codecs. */
export class ImageEditor {
  readonly #browser: Browser;
  #tab: Promise<Tab> | undefined;

  constructor(browser: Browser) {
    this.#browser = browser;
  }

  async label(png: Buffer, labels: (Box & { id: number })[]): Promise<Buffer> {
    return Buffer.from(await this.#draw("drawLabels", [png.toString("base64"), labels]), "base64");
  }

  /** Returns the PNG if it fits in `maxChars`, or else a JPEG scaled down until it does. */
  async fit(png: Buffer, maxChars: number): Promise<Image & { scale: number }> {
    const original = png.toString("base64");
    if (original.length <= maxChars) return { mimeType: "image/png", data: original, scale: 1 };
    for (let scale = 1; ; ) {
      const data = await this.#draw("asJpeg", [original, scale]);
      if (data.length <= maxChars) return { mimeType: "image/jpeg", data, scale };
      scale *= 0.9 * Math.sqrt(maxChars / data.length);
    }
  }

  async #draw(name: string, args: unknown[]): Promise<string> {
    this.#tab ??= Tab.open(this.#browser).then((tab) => tab.install(canvasScript).then(() => tab));
    return (await this.#tab).call(name, args, z.string());
  }
}

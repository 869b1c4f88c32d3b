import * as z from "zod";
import type { Box, Image } from "../../core/protocol/browser.ts";
import type { Browser } from "./browser.ts";
import canvasScript from "./page/canvas.page.js" with { type: "text" };
import { Tab } from "./tab.ts";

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

import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { besideConfig } from "../../client/config-path.ts";
import { replacePrivateFile } from "../../client/private-file.ts";
import { Failure, getErrorMessage } from "../../core/failure.ts";

const KEPT = { files: 100, bytes: 100 * 1024 * 1024, ms: 7 * 24 * 60 * 60_000 };
/** Only files with names of this form are ever deleted. */
const FILE_NAME = /^\d{8}T\d{9}Z-[\da-f]{16}-/;

type Kind = "screenshot.png" | "annotated.png" | "after.png" | "difference.png" | "before.json";

/** Stores the screenshots and measurements of one page in the user's Dejabug folder, where they outlast the relay. */
export class ScreenshotStore {
  readonly #folder = resolve(besideConfig("screenshots"));
  readonly #subject: string;

  constructor(subject: unknown[]) {
    this.#subject = createHash("sha256").update(JSON.stringify(subject)).digest("hex").slice(0, 16);
  }

  async save(kind: Kind, content: Buffer | string): Promise<string> {
    const path = join(this.#folder, `${new Date().toISOString().replace(/[-:.]/g, "")}-${this.#subject}-${kind}`);
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await replacePrivateFile(path, content);
      await this.#deleteOld();
      return path;
    } catch (error) {
      throw new Failure("unavailable", `The relay cannot save to ${this.#folder}: ${getErrorMessage(error)}`);
    }
  }

  async latest(kind: Kind): Promise<{ path: string; content: Buffer } | undefined> {
    const name = (await this.#newestFirst()).find((each) => each.endsWith(`-${this.#subject}-${kind}`));
    if (!name) return undefined;
    const path = join(this.#folder, name);
    const content = await readFile(path).catch(() => undefined);
    return content && { path, content };
  }

  async #newestFirst(): Promise<string[]> {
    const names = (await readdir(this.#folder).catch(() => [])).filter((name) => FILE_NAME.test(name));
    return names.sort().reverse();
  }

  async #deleteOld(): Promise<void> {
    let bytes = 0;
    for (const [index, name] of (await this.#newestFirst()).entries()) {
      const path = join(this.#folder, name);
      // Another relay may be deleting old files too.
      const file = await stat(path).catch(() => undefined);
      if (!file) continue;
      bytes += file.size;
      if (index >= KEPT.files || bytes > KEPT.bytes || Date.now() - file.mtimeMs > KEPT.ms) {
        await rm(path, { force: true });
      }
    }
  }
}

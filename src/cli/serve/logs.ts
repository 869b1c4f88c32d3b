import { readdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, getErrorCode, getErrorMessage } from "../../core/failure.ts";
import type { Checkout } from "../../relay/checkout.ts";
import { relativeInside } from "../../relay/root.ts";
import { LogFile } from "./log-file.ts";
import { createUserLogRule, folderLogRule, type LogRule } from "./log-rules.ts";

const MAX_LOGS = 20;
const POLL_MS = 200;
/** Tauri's plugin renames a full file with the time. Its lines have been read under the old name. */
const ROTATED = /\d{4}-\d\d-\d\d[_-]\d\d-\d\d-\d\d/;

/** The files that `--log` names, and the `.log` files of Tauri's folder. */
export class Logs {
  readonly #checkout: Checkout;
  readonly #folder: string | undefined;
  readonly #files = new Map<string, LogFile>();
  readonly #unreadable = new Set<string>();

  static async open(checkout: Checkout, named: string[], folder: string | undefined): Promise<Logs> {
    if (named.length > MAX_LOGS) throw new Failure("too_large", `--log can be given at most ${MAX_LOGS} times.`);
    const logs = new Logs(checkout, folder);
    const rule = createUserLogRule(checkout.root);
    for (const path of named) {
      const stats = await stat(path).catch(() => undefined);
      if (stats && !stats.isFile()) throw new Failure("invalid_argument", `--log ${path} is not a regular file.`);
      await rule(resolve(path));
      logs.#add(resolve(path), rule);
    }
    await logs.#forEachFile((file) => file.skipToEnd());
    return logs;
  }

  private constructor(checkout: Checkout, folder: string | undefined) {
    this.#checkout = checkout;
    this.#folder = folder;
  }

  get names(): string[] {
    return [...this.#files.keys()].map((path) => this.#formatName(path));
  }

  /** Polled, since watching misses files on network and container mounts. */
  async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && (this.#folder || this.#files.size > 0)) {
      await sleep(POLL_MS, undefined, { signal }).catch(() => {});
      await this.#forEachFile((file) => file.poll());
    }
    await this.#forEachFile((file) => file.close());
  }

  async #forEachFile(work: (file: LogFile) => Promise<void>): Promise<void> {
    const folder = this.#folder;
    for (const entry of folder ? await readdir(folder, { withFileTypes: true }).catch(() => []) : []) {
      const isCurrent = entry.isFile() && entry.name.endsWith(".log") && !ROTATED.test(entry.name);
      if (folder && isCurrent) this.#add(join(folder, entry.name), folderLogRule);
    }
    for (const [path, file] of this.#files) {
      await work(file).catch((error: unknown) => {
        const why =
          error instanceof Failure
            ? error.message
            : `${path} cannot be read (${getErrorCode(error) ?? getErrorMessage(error)}).`;
        if (!this.#unreadable.has(path)) this.#checkout.say(why);
        this.#unreadable.add(path);
      });
    }
  }

  #add(path: string, rule: LogRule): void {
    if (this.#files.has(path) || this.#files.size === MAX_LOGS) return;
    const { capture, say } = this.#checkout;
    this.#files.set(
      path,
      new LogFile(path, rule, () => capture.openSink({ source: "log", from: this.#formatName(path) })),
    );
    say(`Following ${path}`);
  }

  #formatName(path: string): string {
    return relativeInside(this.#checkout.root.path, path) ?? basename(path);
  }
}

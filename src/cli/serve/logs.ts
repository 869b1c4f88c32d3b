import { constants, type Stats } from "node:fs";
import { type FileHandle, open, readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { configPath } from "../../client/config.ts";
import { Failure, getErrorCode, getErrorMessage, toResult } from "../../core/failure.ts";
import { StreamDecoder } from "../../core/text/decode.ts";
import type { OutputSink } from "../../relay/capture/capture.ts";
import type { Checkout } from "../../relay/checkout.ts";
import { locate } from "../../relay/files/read-grant.ts";
import { isSecretPath } from "../../relay/files/secret-files.ts";
import { type Root, relativeInside } from "../../relay/root.ts";

/** Gives the real path of a log, or nothing while it is missing. Throws if it may not be read. */
type LogRule = (path: string) => Promise<string | undefined>;

/** For files found in a log folder. The user did not name them, so symlinks are refused. */
const folderLogRule: LogRule = async (path) => {
  const real = await resolveUnlessSecret(path);
  if (real === undefined || real === join(await realpath(dirname(path)), basename(path))) return real;
  throw new Failure("refused", `${path} is a link, so the relay will not read it.`);
};

const CHUNK_BYTES = 64 * 1024;
/** The last bytes read are kept. If they are no longer at that offset, the file was truncated and has grown again. */
const TAIL_BYTES = 64;
const SNIFFED_BYTES = 256;

interface OpenLog {
  file: FileHandle;
  stats: Stats;
  offset: number;
  tail: Buffer;
  decoder?: StreamDecoder | undefined;
  sink: OutputSink;
}

export const MAX_LOGS = 20;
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
        const cause = getErrorCode(error) ?? getErrorMessage(error);
        const why = error instanceof Failure ? error.message : `${path} cannot be read (${cause}).`;
        if (!this.#unreadable.has(path)) this.#checkout.say(why);
        this.#unreadable.add(path);
      });
    }
  }

  #add(path: string, rule: LogRule): void {
    if (this.#files.has(path) || this.#files.size === MAX_LOGS) return;
    const { capture, say } = this.#checkout;
    const createSink = (): OutputSink => capture.openSink({ source: "log", from: this.#formatName(path) });
    this.#files.set(path, new LogFile(path, rule, createSink));
    say(`Following ${path}`);
  }

  #formatName(path: string): string {
    return relativeInside(this.#checkout.root.path, path) ?? basename(path);
  }
}

/** Follows a file by its name, as `tail -F` does: it may come later, be rotated or be emptied. */
class LogFile {
  readonly #path: string;
  readonly #rule: LogRule;
  readonly #createSink: () => OutputSink;
  #opened: OpenLog | undefined;

  constructor(path: string, rule: LogRule, createSink: () => OutputSink) {
    this.#path = path;
    this.#rule = rule;
    this.#createSink = createSink;
  }

  /** Skips the current content, which is from an earlier run. */
  async skipToEnd(): Promise<void> {
    const opened = await this.#open(await stat(this.#path).catch(() => undefined));
    if (!opened) return;
    opened.offset = opened.stats.size;
    opened.tail = await readRange(opened.file, Math.max(0, opened.offset - TAIL_BYTES), opened.offset);
  }

  async poll(): Promise<void> {
    const named = await stat(this.#path).catch(() => undefined);
    if (this.#opened) {
      // A rotated file's last lines come before its successor's first.
      await this.#read(this.#opened);
      if (!named || (named.ino === this.#opened.stats.ino && named.dev === this.#opened.stats.dev)) return;
      await this.close();
    }
    const opened = await this.#open(named);
    if (opened) await this.#read(opened);
  }

  async close(): Promise<void> {
    const opened = this.#opened;
    this.#opened = undefined;
    opened?.sink.end();
    await opened?.file.close();
  }

  async #open(named: Stats | undefined): Promise<OpenLog | undefined> {
    // Merely opening a FIFO or a device can block or have effects.
    const real = named?.isFile() && (await this.#rule(this.#path));
    if (!real) return undefined;
    const file = await open(real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    this.#opened = { file, stats: await file.stat(), offset: 0, tail: Buffer.alloc(0), sink: this.#createSink() };
    return this.#opened;
  }

  async #read(opened: OpenLog): Promise<void> {
    const { file, tail } = opened;
    if (!tail.equals(await readRange(file, opened.offset - tail.length, opened.offset))) {
      opened.sink.end();
      Object.assign(opened, { offset: 0, tail: Buffer.alloc(0), decoder: undefined, sink: this.#createSink() });
    }
    for (const { size } = await file.stat(); opened.offset < size; ) {
      const chunk = await readRange(file, opened.offset, Math.min(size, opened.offset + CHUNK_BYTES));
      if (chunk.length === 0) return;
      opened.offset += chunk.length;
      opened.tail = Buffer.from(chunk.subarray(-TAIL_BYTES));
      opened.decoder ??= new StreamDecoder(await readRange(file, 0, SNIFFED_BYTES));
      opened.sink.write(opened.decoder.write(chunk));
    }
  }
}

async function readRange(file: FileHandle, start: number, end: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(end - start), 0, end - start, start);
  return buffer.subarray(0, bytesRead);
}

/**
 * For --log, which may name any file, even one that git ignores. A path inside the root gets the relay's checks, since
 * the repository could make it a symlink.
 */
function createUserLogRule(root: Root): LogRule {
  return async (path) => {
    if ((relativeInside(root.path, path) ?? relativeInside(root.typedPath, path)) === undefined)
      return resolveUnlessSecret(path);
    const found = await toResult(() => locate(root, path));
    if (found.ok) return found.value.realPath;
    if (found.error.code === "not_found") return undefined;
    throw new Failure(found.error.code, found.error.message);
  };
}

async function resolveUnlessSecret(path: string): Promise<string | undefined> {
  const [real, config] = await Promise.all([path, configPath()].map((each) => realpath(each).catch(() => undefined)));
  const isSecret = [path, real ?? path].some((each) => each === config || isSecretPath(each.replaceAll(sep, "/")));
  if (!isSecret) return real;
  throw new Failure("refused", `${path} is a kind of file that holds secrets, so the relay will not read it.`);
}

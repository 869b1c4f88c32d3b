import { constants, type Stats } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import { StreamDecoder } from "../../core/text/decode.ts";
import type { OutputSink } from "../../relay/capture/capture.ts";
import type { LogRule } from "./log-rules.ts";

const CHUNK_BYTES = 64 * 1024;
/**
 * The last bytes read are kept. If the file no longer has them at that offset, it was truncated and has grown again.
 */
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

/** Follows a file by its name, as `tail -F` does: it may come later, be rotated or be emptied. */
export class LogFile {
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

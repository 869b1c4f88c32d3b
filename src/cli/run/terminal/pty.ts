import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { ReadStream } from "node:tty";
import { readProc } from "../../../relay/run/processes.ts";

/** The most that Linux gives in one read of a pseudo-terminal. */
const READ_BYTES = 4096;
/** More than a pseudo-terminal holds, and a limit for when a daemon keeps filling it. */
const MAX_DRAIN_READS = 64;

export type Stdio = ("inherit" | "pipe" | "ignore" | number)[];

/** What we use of node-pty's addon. Its `spawn` would take the command out of the shell's job. */
interface Addon {
  open(columns: number, rows: number): { master: number; slave: number; pty: string };
  resize(master: number, columns: number, rows: number, widthInPixels: number, heightInPixels: number): void;
}

/** A pseudo-terminal that is nobody's controlling terminal. The constructor throws where none can be had. */
export class Pty {
  /** For the command to write to. */
  readonly slave: number;
  /** What it wrote. This closes once the slave is closed here and in every process that inherited it. */
  readonly output: MasterStream;
  readonly #addon = loadAddon();
  readonly #master: number;
  /** The slave again, for reads that must not block. */
  readonly #input: number;

  constructor(columns: number, rows: number) {
    const { master, slave, pty } = this.#addon.open(columns, rows);
    // Opened by name, because every process that we start would inherit the addon's descriptor.
    this.slave = openSync(pty, constants.O_RDWR | constants.O_NOCTTY);
    this.#input = openSync(pty, constants.O_RDONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
    closeSync(slave);
    this.#master = master;
    this.output = new MasterStream(master);
  }

  /** Node cannot mark the master close-on-exec. A command that held it would block on a write once we were killed. */
  hideMaster(stdio: Stdio): void {
    while (stdio.length < this.#master) stdio.push("ignore");
    stdio[this.#master] = openSync("/dev/null", "r");
  }

  resize(columns: number, rows: number): void {
    if (!this.output.destroyed) this.#addon.resize(this.#master, columns, rows, 0, 0);
  }

  /** Keys that find the input queue full are dropped, as at a terminal. */
  type(keys: Uint8Array): void {
    try {
      if (!this.output.destroyed) writeSync(this.#master, keys);
    } catch {}
  }

  /** Takes back what was typed and has not been read. */
  takeUnread(): Buffer | undefined {
    return readAvailable(this.#input);
  }

  closeSlave(): void {
    closeSync(this.slave);
    closeSync(this.#input);
  }
}

class MasterStream extends ReadStream {
  readonly #fd: number;

  constructor(fd: number) {
    super(fd);
    this.#fd = fd;
    // Linux reports the end as EIO.
    this.on("error", () => {});
  }

  /** libuv takes a short read after a hang-up for the end, but here every read is short, and more may be waiting. */
  override push(chunk: Buffer | null): boolean {
    if (chunk === null) this.drain();
    return super.push(chunk);
  }

  /** Reads at once all that is waiting. */
  drain(): void {
    for (let reads = 0; reads < MAX_DRAIN_READS && !this.destroyed; reads++) {
      const chunk = readAvailable(this.#fd);
      if (!chunk) return;
      super.push(chunk);
    }
  }
}

function readAvailable(fd: number): Buffer | undefined {
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  try {
    const length = readSync(fd, buffer);
    return length > 0 ? buffer.subarray(0, length) : undefined;
  } catch {
    return undefined;
  }
}

function loadAddon(): Addon {
  // It may load under musl, and then crash.
  if (readProc("self/maps").includes("/ld-musl-")) throw new Error("node-pty is built for glibc.");
  // scripts/build/pty.mjs puts it beside the bundle.
  return createRequire(import.meta.url)(`./pty-${process.platform}-${process.arch}.node`);
}

import { closeSync, fstatSync, openSync, renameSync, writeSync } from "node:fs";

const MAX_BYTES = 10 * 1024 * 1024;

/** A log file that moves to `<path>.1` when it is full, so the two never hold more than twice `maxBytes`. */
export class RotatingLog {
  readonly path: string;
  readonly #maxBytes: number;
  #file: { fd: number; size: number } | undefined;
  #lostLines = 0;

  constructor(path: string, maxBytes: number = MAX_BYTES) {
    this.path = path;
    this.#maxBytes = maxBytes;
  }

  write(line: string): void {
    const lost = { event: "log_lines_lost", time: new Date().toISOString(), lines: this.#lostLines };
    // It starts with a line break, since the last write may have ended in the middle of a line.
    const notice = this.#lostLines > 0 ? `\n${JSON.stringify(lost)}\n` : "";
    const bytes = Buffer.from(`${notice}${line}\n`).subarray(-this.#maxBytes);
    try {
      if (this.#open().size + bytes.length > this.#maxBytes) {
        this.close();
        renameSync(this.path, `${this.path}.1`);
      }
      const file = this.#open();
      const written = writeSync(file.fd, bytes);
      file.size += written;
      this.#lostLines = written === bytes.length ? 0 : this.#lostLines + 1;
    } catch {
      // A full disk should cost a log line, not the gateway.
      this.#lostLines++;
    }
  }

  close(): void {
    if (this.#file) closeSync(this.#file.fd);
    this.#file = undefined;
  }

  #open(): { fd: number; size: number } {
    if (!this.#file) {
      const fd = openSync(this.path, "a", 0o600);
      this.#file = { fd, size: fstatSync(fd).size };
    }
    return this.#file;
  }
}

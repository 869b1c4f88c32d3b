import type { Readable } from "node:stream";
import { redact } from "../../core/redaction/redact.ts";
import { linesOf } from "../../core/text/lines.ts";
import { printable, shorten } from "../../core/text/printable.ts";

const KEPT_CHARS = 256 * 1024;
const LINE_CHARS = 240;
/** Redacted along with a tail, which could begin inside a private key. */
const CONTEXT_CHARS = 8_000;
/** These would fill a short tail, and say nothing of the project. */
const FOREIGN_FRAME = /^\s.*[( ](?:node:|\S*node_modules[\\/])\S+:\d+:\d+\)?(?: \{)?$/;

/** The end of what a program has printed, both streams in the order they arrived. */
export class Output {
  #kept = "";
  #unread = 0;

  append(text: string): void {
    this.#kept += text;
    this.#unread += text.length;
    if (this.#kept.length > 2 * KEPT_CHARS) this.#kept = this.#kept.slice(-KEPT_CHARS);
  }

  follow(stream: Readable | null): void {
    stream?.setEncoding("utf8").on("data", (text: string) => this.append(text));
  }

  /** Not redacted, so it must not leave the machine. */
  get whole(): string {
    return printable(this.#kept);
  }

  /** The last whole lines that fit in `chars`, redacted, less blank ones and the stack frames of dependencies. */
  tail(chars: number): string {
    return lastLines(this.#redactedLines(chars), chars);
  }

  /** The same, of only what was printed since the last call. */
  news(chars: number): string {
    if (this.#unread === 0) return "";
    const count = linesOf(printable(this.#kept.slice(-this.#unread))).length;
    this.#unread = 0;
    return count === 0 ? "" : lastLines(this.#redactedLines(chars).slice(-count), chars);
  }

  #redactedLines(chars: number): string[] {
    const lines = linesOf(redact(printable(this.#kept.slice(-(4 * chars + CONTEXT_CHARS)))));
    return lines.map((line) => shorten(line.trimEnd(), LINE_CHARS));
  }
}

function lastLines(lines: string[], chars: number): string {
  const shown: string[] = [];
  let left = chars;
  for (const line of lines.filter((each) => each && !FOREIGN_FRAME.test(each)).reverse()) {
    left -= line.length + 1;
    if (left < 0 && shown.length > 0) return ["…", ...shown].join("\n");
    shown.unshift(line);
  }
  return shown.join("\n");
}

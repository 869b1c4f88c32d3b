import type { Readable } from "node:stream";
import { LogReader } from "../../core/errors/log/reader.ts";
import { redact } from "../../core/redaction/redact.ts";
import { splitLines } from "../../core/text/lines.ts";
import { printable, shorten } from "../../core/text/printable.ts";

const KEPT_END_CHARS = 256 * 1024;
const LINE_CHARS = 240;
/** How much text before a tail is redacted with it, since the tail could begin inside a private key. */
const CONTEXT_CHARS = 8_000;
/** Stack frames of Node and of dependencies, which would fill a short tail and say nothing about the project. */
const FOREIGN_FRAME = /^\s.*[( ](?:node:|\S*node_modules[\\/])\S+:\d+:\d+\)?(?: \{)?$/;

/** What a program has printed, both streams in the order they arrived. */
export class Output {
  readonly #log = new LogReader();
  #end = "";
  #unread = 0;

  append(text: string): void {
    this.#log.push(text);
    this.#end += text;
    this.#unread += text.length;
    if (this.#end.length > 2 * KEPT_END_CHARS) this.#end = this.#end.slice(-KEPT_END_CHARS);
  }

  follow(stream: Readable | null): void {
    stream?.setEncoding("utf8").on("data", (text: string) => this.append(text));
  }

  /** The whole output. If that is long, only the parts that may explain a failure, and the end. Not yet redacted. */
  get whole(): string {
    return printable(this.#log.text());
  }

  /** The last whole lines that fit in `chars`, redacted, without blank lines or the stack frames of dependencies. */
  tail(chars: number): string {
    return takeLastLines(this.#redactedLines(chars), chars);
  }

  /** Like `tail`, but only what was printed since the last call. */
  takeNewLines(chars: number): string {
    if (this.#unread === 0) return "";
    const count = splitLines(printable(this.#end.slice(-this.#unread))).length;
    this.#unread = 0;
    return count === 0 ? "" : takeLastLines(this.#redactedLines(chars).slice(-count), chars);
  }

  #redactedLines(chars: number): string[] {
    const lines = splitLines(redact(printable(this.#end.slice(-(4 * chars + CONTEXT_CHARS)))));
    return lines.map((line) => shorten(line.trimEnd(), LINE_CHARS));
  }
}

function takeLastLines(lines: string[], chars: number): string {
  const shown: string[] = [];
  let left = chars;
  for (const line of lines.filter((each) => each && !FOREIGN_FRAME.test(each)).reverse()) {
    left -= line.length + 1;
    if (left < 0 && shown.length > 0) return ["…", ...shown].join("\n");
    shown.unshift(line);
  }
  return shown.join("\n");
}

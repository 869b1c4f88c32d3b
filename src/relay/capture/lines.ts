import { SIGNAL_CHARS } from "../../core/protocol/capture.ts";
import { redactCredentials } from "../../core/redaction/redact.ts";
import { printable } from "../../core/text/printable.ts";

/** A cut can leave half a credential that no rule knows, so a long line keeps a margin until it has been redacted. */
export const MARGIN_CHARS = 1_000;
export const LINE_CHARS = SIGNAL_CHARS + MARGIN_CHARS;
const PAUSE_MS = 500;
const PLAIN = /^[\t\n -~]*$/;
/** Removed from a whole chunk at once, which leaves most output plain. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes are what this removes
const COLOUR_OR_CRLF = /\x1b\[[\d;]{0,32}m|\r(?=\n)/g;
/** A carriage return, a move to the first column, or a reset of the screen. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are how a terminal's line is overwritten
const OVERWRITE = /\r|\x1b\[[01]?G|\x1bc/;
/** A writer that pauses in a long word may be half way through a credential. */
const UNFINISHED_WORD = /(?<!\S)\S{9,}$/;

/** Turns what a program writes into the lines that its terminal would be left showing. */
export class LineSplitter {
  readonly #onLine: (line: string) => void;
  readonly #keys = new KeyMask();
  readonly #pause = setTimeout(() => this.#showUnfinished(), PAUSE_MS).unref();
  #unfinished = "";
  #shown: string | undefined;

  constructor(onLine: (line: string) => void) {
    this.#onLine = onLine;
  }

  write(text: string): void {
    const whole = (this.#unfinished + text).replace(COLOUR_OR_CRLF, "");
    const isPlain = PLAIN.test(whole);
    const lines = whole.split("\n");
    const rest = lines.pop() ?? "";
    for (const line of lines) this.#finish(isPlain ? line : renderLine(line));
    this.#unfinished = rest.length > LINE_CHARS ? this.#trimStates(rest) : rest;
    if (rest !== "") this.#pause.refresh();
  }

  end(): void {
    if (this.#unfinished !== "") this.write("\n");
    clearTimeout(this.#pause);
  }

  #finish(whole: string): void {
    const line = this.#keys.mask(whole.length > LINE_CHARS ? this.#cut(whole) : whole);
    if (line !== this.#shown) this.#onLine(line);
    this.#shown = undefined;
  }

  /** A progress bar needs only its last two states, of which the last may be half written. */
  #trimStates(rest: string): string {
    const states = rest.split(OVERWRITE).filter(Boolean).slice(-2);
    // With room for invisible characters, which are yet to be removed.
    return states.map((state) => this.#cut(state, 2 * LINE_CHARS)).join("\r") + (rest.endsWith("\r") ? "\r" : "");
  }

  #cut(text: string, chars = LINE_CHARS): string {
    if (text.length <= chars) return text;
    this.#keys.detectHeader(text);
    return copyString(text.slice(0, chars));
  }

  /** Emits an unfinished line after a pause, since a prompt or a stalled progress bar has no line end. */
  #showUnfinished(): void {
    const whole = renderLine(this.#unfinished);
    const line = whole.length >= LINE_CHARS ? whole.slice(0, LINE_CHARS) : whole.replace(UNFINISHED_WORD, "");
    if (line === "" || line === this.#shown || this.#keys.isInKey) return;
    this.#shown = line;
    this.#onLine(line);
  }
}

function renderLine(line: string): string {
  const states = line.split(OVERWRITE);
  for (let state = states.pop(); state !== undefined; state = states.pop()) {
    const text = printable(state).replaceAll("\n", " ");
    if (text !== "") return states.length > 0 ? copyString(text) : text;
  }
  return "";
}

/** Copies a string, since a slice keeps its whole parent in memory. */
export function copyString(text: string): string {
  return Buffer.from(text).toString();
}

const HEADER = /PRIVATE KEY(?: BLOCK)?-----|^Private-Lines: \d/;
const FOOTER = "-----END ";
const BODY = /[A-Za-z\d+/]{40}/;
const OPENING = `-----BEGIN PRIVATE KEY-----\n${"A".repeat(64)}\n`;
/** Room for an encrypted key's own headers, and for another program's lines in between. */
const MAX_GAP_LINES = 20;

/**
 * Removes a private key's body as its lines arrive. Other credentials are redacted as they leave, but by then the
 * header that gives a body away may be out of the buffer.
 */
class KeyMask {
  #linesLeft = 0;
  #wasBody = false;

  get isInKey(): boolean {
    return this.#linesLeft > 0;
  }

  /** Looks for a key's header in text, including text that is about to be dropped. */
  detectHeader(text: string): void {
    if (HEADER.test(text) && text.lastIndexOf(FOOTER) <= text.lastIndexOf("-----BEGIN "))
      this.#linesLeft = MAX_GAP_LINES;
  }

  mask(line: string): string {
    if (!this.isInKey) {
      this.detectHeader(line);
      return line;
    }
    // A key's short last line is recognised only by the footer after it, so one is added.
    const masked = redactCredentials(`${OPENING}${line}\n${this.#wasBody ? FOOTER : ""}`).split("\n")[2] ?? "";
    this.#wasBody = BODY.test(line);
    if (line.includes(FOOTER)) this.#linesLeft = 0;
    else this.#linesLeft = this.#wasBody ? MAX_GAP_LINES : this.#linesLeft - 1;
    this.detectHeader(line);
    return masked;
  }
}

import type { Readable } from "node:stream";
import { Assembler } from "stream-json/core/assembler.js";
import { jsonParser, type Token } from "stream-json/core/parser.js";
import { LogReader, MAX_TEXT_LENGTH } from "../../core/errors/log/reader.ts";
import { StreamDecoder } from "../../core/text/decode.ts";

/** The limit on everything but the logs. It is more than the gateway accepts. */
export const MAX_KEPT_CHARS = 10 * 1024 * 1024;
/** Each value or bracket counts as this many characters, on top of its text. */
const TOKEN_CHARS = 2;

export interface TextReader {
  push(piece: string): void;
  text(): string;
}

/** Reads one JSON value that holds logs of any length, and keeps of each log only what its reader does. */
export class JsonCondenser {
  readonly #parse = jsonParser({ packStrings: false, streamKeys: false, streamNumbers: false });
  readonly #assembler = new Assembler();
  readonly #readerFor: (key: string) => TextReader | undefined;
  #reader: TextReader | undefined;
  /** The part of the current string that no reader has taken. */
  readonly #chunks: string[] = [];
  #keptChars = 0;
  #isReadable = true;

  /** `readerFor` gives a new reader for a field that holds a log. */
  constructor(readerFor: (key: string) => TextReader | undefined) {
    this.#readerFor = readerFor;
  }

  /**
   * The parser is slow on logs, since it makes a token of each escape, so the middle of a log goes to `JSON.parse`
   * instead. That part is cut after a space or an `n`, which cannot be in the middle of an escape.
   */
  push(piece: string): void {
    const [start, end] = [piece.search(/[ n]/) + 1, Math.max(piece.lastIndexOf(" "), piece.lastIndexOf("n")) + 1];
    this.#tokenise(piece.slice(0, start));
    const inside = this.#reader && decodeInsideOfString(piece.slice(start, end));
    if (inside) this.#reader?.push(inside);
    this.#tokenise(piece.slice(inside ? end : start));
  }

  /** The value as JSON. Undefined when the input was not JSON, was cut short, or is too large without its logs. */
  text(): string | undefined {
    return this.#isReadable && this.#assembler.done ? JSON.stringify(this.#assembler.current) : undefined;
  }

  #tokenise(piece: string): void {
    if (!this.#isReadable) return;
    for (const token of this.#tokensIn(piece)) this.#take(token);
    this.#reader?.push(this.#takeChunks());
    if (this.#keptChars > MAX_KEPT_CHARS) this.#isReadable = false;
  }

  #tokensIn(piece: string): Token[] {
    try {
      const tokens = this.#parse(piece);
      return typeof tokens === "symbol" ? [] : tokens.values;
    } catch {
      this.#isReadable = false;
      return [];
    }
  }

  #take(token: Token): void {
    if (token.name === "startString") this.#reader = this.#readerFor(this.#assembler.key ?? "");
    else if (token.name === "stringChunk") {
      this.#chunks.push(token.value);
      if (!this.#reader) this.#keptChars += token.value.length;
    } else if (token.name === "endString") this.#endString();
    else {
      this.#keptChars += TOKEN_CHARS + ("value" in token ? String(token.value).length : 0);
      this.#assembler.consume(token);
    }
  }

  #endString(): void {
    const rest = this.#takeChunks();
    this.#reader?.push(rest);
    const log = this.#reader?.text();
    this.#keptChars += TOKEN_CHARS + (log?.length ?? 0);
    this.#assembler.stringValue(log ?? rest);
    this.#reader = undefined;
  }

  #takeChunks(): string {
    return this.#chunks.splice(0).join("");
  }
}

/** Undefined when the string ends within the text. */
function decodeInsideOfString(text: string): string | undefined {
  try {
    return JSON.parse(`"${text}"`);
  } catch {
    return undefined;
  }
}

/**
 * Yields lines of JSON as they arrive. In a long line, fields named `logField` are condensed, and an unreadable long
 * line is undefined. readline would hold a whole line in memory, and splits at characters that JSON may contain.
 */
export async function* readJsonLines(stream: Readable, logField: string): AsyncGenerator<string | undefined> {
  const decoder = new StreamDecoder();
  let start = "";
  let condenser: JsonCondenser | undefined;
  for await (const chunk of stream) {
    for (const [index, piece] of decoder.write(chunk).split("\n").entries()) {
      if (index > 0) {
        yield condenser ? condenser.text() : start;
        [start, condenser] = ["", undefined];
      }
      if (!condenser && start.length + piece.length > MAX_TEXT_LENGTH) {
        condenser = new JsonCondenser((key) => (key === logField ? new LogReader() : undefined));
        condenser.push(start);
      }
      if (condenser) condenser.push(piece);
      else start += piece;
    }
  }
  if (condenser || start) yield condenser ? condenser.text() : start;
}

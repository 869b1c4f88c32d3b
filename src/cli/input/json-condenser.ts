import { Assembler } from "stream-json/core/assembler.js";
import { jsonParser, type Token } from "stream-json/core/parser.js";

/** Of all that is not a log. It is more than the gateway takes. */
const MAX_KEPT_CHARS = 10 * 1024 * 1024;
/** What a value or a bracket is counted as, beside its text. */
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
   * The parser makes a token of each escape, so the inside of a log goes past it, to `JSON.parse`. That part starts and
   * ends after a space or an `n`, which no escape goes on from.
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

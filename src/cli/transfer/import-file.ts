import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Assembler } from "stream-json/core/assembler.js";
import { jsonParser, type Token } from "stream-json/core/parser.js";
import { Failure, getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { StreamDecoder } from "../../core/text/decode.ts";
import type { Outline } from "../../core/transfer/document.ts";

/** Several times the largest row that can be valid. */
export const MAX_ROW_CHARS = 4_000_000;
export const TOO_LARGE = { invalid: `it has more than ${MAX_ROW_CHARS.toLocaleString("en")} characters` };

/** A file of any size, in whichever encoding it was saved. It can be read more than once. */
export class ImportFile {
  readonly path: string;
  readonly #bytes: number;
  #read = 0;

  private constructor(path: string, bytes: number) {
    this.path = path;
    this.#bytes = bytes;
  }

  static async open(path: string): Promise<ImportFile> {
    const found = await stat(path).catch((error: unknown) => {
      throw cannotRead(path, error);
    });
    if (!found.isFile()) throw new Failure("invalid_argument", `${path} is not a plain file. Save it as one first.`);
    if (found.size === 0) throw new Failure("IMPORT_INVALID", `${path} is empty.`);
    return new ImportFile(path, found.size);
  }

  /** How much of the file the current pass has read. */
  get percent(): number {
    return Math.floor((100 * this.#read) / this.#bytes);
  }

  /** Yields the text in batches of pieces. A piece is a line, or part of one, with its line end. */
  async *pieces(): AsyncGenerator<string[]> {
    const decoder = new StreamDecoder();
    this.#read = 0;
    try {
      for await (const chunk of createReadStream(this.path)) {
        this.#read += chunk.length;
        yield decoder.write(chunk).match(/[^\n]+\n?|\n/g) ?? [];
      }
    } catch (error) {
      throw cannotRead(this.path, error);
    }
  }

  /** A line that is longer than `maxChars` is never held, and comes as undefined. */
  async *lines(maxChars: number): AsyncGenerator<string | undefined> {
    let line: string | undefined = "";
    for await (const pieces of this.pieces()) {
      for (const piece of pieces) {
        line = line === undefined || line.length + piece.length > maxChars ? undefined : line + piece;
        if (!piece.endsWith("\n")) continue;
        yield line;
        line = "";
      }
    }
    if (line !== "") yield line;
  }
}

function cannotRead(path: string, error: unknown): Failure {
  const cause = getErrorCode(error) === "ENOENT" ? "there is no such file" : getErrorMessage(error);
  return new Failure("invalid_argument", `Cannot read ${path}: ${cause}.`);
}

const MAX_FIELDS = 100;
const [IN_DOCUMENT, IN_LIST] = [1, 2];

interface Item {
  list: string;
  index: number;
  /** Undefined when it is too large to be held. */
  value: unknown;
}

/** One streaming pass over a JSON object whose lists may be larger than memory. */
export class JsonListReader {
  /** Its own fields, in the file's order, with each list left empty. */
  readonly outline: Outline = Object.create(null);
  /** Why the reading ended early, if it did. */
  damage: string | undefined;
  readonly #wanted: string[];
  #depth = 0;
  #field = "";
  #isInWanted = false;
  #index = 0;
  #item: Assembler | undefined;
  #chars = 0;
  #text = "";

  constructor(wanted: string[]) {
    this.#wanted = wanted;
  }

  /** The items of the wanted lists, in the file's order. */
  async *items(file: ImportFile): AsyncGenerator<Item> {
    const parse = jsonParser({ packValues: false, maxDepth: MAX_ROW_CHARS });
    let line = 1;
    for await (const pieces of file.pieces()) {
      const items: Item[] = [];
      // The parser returns no tokens for a piece with an error, so split at each "}" to keep the rows before it.
      for (const piece of pieces.flatMap((whole) => whole.split(/(?<=\})/))) {
        try {
          const tokens = parse(piece);
          for (const token of typeof tokens === "symbol" ? [] : tokens.values) {
            const whole = this.#join(token);
            if (whole) this.#take(whole, items);
          }
        } catch (error) {
          this.damage = `${error instanceof RangeError ? "is nested too deeply" : "is not valid JSON"} on line ${line}`;
          break;
        }
        if (piece.endsWith("\n")) line++;
      }
      yield* items;
      if (this.damage) return;
    }
    if (this.#depth > 0) this.damage = "is cut short";
  }

  /** Joins the chunks of a key, a string or a number. It holds only enough of one to know that its row is too large. */
  #join(token: Token): Token | undefined {
    switch (token.name) {
      case "startKey":
      case "startString":
      case "startNumber":
        this.#text = "";
        return undefined;
      case "stringChunk":
      case "numberChunk":
        if (this.#text.length <= MAX_ROW_CHARS) this.#text += token.value;
        return undefined;
      case "endKey":
        return { name: "keyValue", value: this.#text };
      case "endString":
        return { name: "stringValue", value: this.#text };
      case "endNumber":
        return { name: "numberValue", value: this.#text };
      default:
        return token;
    }
  }

  #take(token: Token, items: Item[]): void {
    const opens = token.name === "startObject" || token.name === "startArray";
    const closes = token.name === "endObject" || token.name === "endArray";
    if (closes) this.#depth--;
    if (this.#depth === IN_DOCUMENT && !closes) this.#takeField(token);
    else if (this.#depth >= IN_LIST && this.#isInWanted) {
      if (this.#depth === IN_LIST && !closes) [this.#item, this.#chars] = [new Assembler(), 0];
      this.#chars += "value" in token ? String(token.value).length + 8 : 8;
      if (this.#chars > MAX_ROW_CHARS) this.#item = undefined;
      this.#item?.consume(token);
      if (this.#depth === IN_LIST && !opens)
        items.push({ list: this.#field, index: this.#index++, value: this.#item?.current });
    }
    if (opens) this.#depth++;
  }

  #takeField(token: Token): void {
    if (token.name === "keyValue") {
      this.#field = token.value;
      return;
    }
    [this.#isInWanted, this.#index] = [token.name === "startArray" && this.#wanted.includes(this.#field), 0];
    if (Object.keys(this.outline).length === MAX_FIELDS) return;
    const scalar = token.name === "numberValue" ? Number(token.value) : "value" in token ? token.value : {};
    this.outline[this.#field] = token.name === "startArray" ? [] : scalar;
  }
}

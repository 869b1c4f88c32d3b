import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Failure, getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { StreamDecoder } from "../../core/text/decode.ts";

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

import { unlessDefect } from "../../core/failure.ts";
import { decodeText } from "../../core/text/decode.ts";
import { linesOf } from "../../core/text/lines.ts";
import { shorten } from "../../core/text/printable.ts";
import { readGranted } from "../files/read-grant.ts";
import { shareable } from "../files/text-file.ts";
import type { Root } from "../root.ts";
import { readHead } from "./statements.ts";

const CODE_CHARS = 140;

/** The files that a run executed, as they were just after it, so that a trace stays right while they are edited. */
export class Sources {
  readonly #lines: Map<string, string[]>;
  readonly #redacted = new Map<string, string[]>();

  static async read(root: Root, paths: Iterable<string>): Promise<Sources> {
    const files = await Promise.all([...paths].map((path) => readGranted(root, path).catch(unlessDefect)));
    const texts = files.flatMap((file) => (file ? [[file.path, decodeText(file.bytes)] as const] : []));
    return new Sources(
      new Map(texts.filter(([, text]) => !text.includes("\0")).map(([path, text]) => [path, linesOf(text)])),
    );
  }

  private constructor(lines: Map<string, string[]>) {
    this.#lines = lines;
  }

  /** For weighing evidence. It is not redacted, so none of it may be shown. */
  readonly readLines = (path: string): string[] | undefined => this.#lines.get(path);

  /** The statement at a line, redacted and on one line. Undefined for a file that may not be read. */
  show(path: string, line: number, chars: number = CODE_CHARS, read = readHead): string | undefined {
    const lines = this.#lines.get(path);
    if (lines && !this.#redacted.has(path)) this.#redacted.set(path, linesOf(shareable(lines.join("\n"), path)));
    const statement = read(this.#redacted.get(path), line).trim();
    return shorten(statement.replace(/\s*\n\s*/g, " "), chars) || undefined;
  }
}

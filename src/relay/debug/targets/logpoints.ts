import { preview } from "../../../core/debug/preview.ts";
import { quote } from "../../../core/debug/quote.ts";
import { plain } from "../../../core/debug/value.ts";
import { getErrorMessage } from "../../../core/failure.ts";
import type { Halt } from "../debuggee.ts";

const KEPT = { first: 10, last: 20 };
const LINE_CHARS = 200;

/** The output of logpoints since the last `take`: its first few lines and its last. */
export class Logs {
  #lines: string[] = [];
  #dropped = 0;

  /** Each `{expression}` in the message is replaced by its value. */
  async add(message: string, halt: Halt): Promise<void> {
    let line = "";
    for (const [index, part] of message.split(/\{([^{}]+)\}/).entries()) {
      if (index % 2 === 0) line += part;
      else {
        const value = await halt.evaluate(0, part).catch((error) => plain(`<threw ${getErrorMessage(error)}>`));
        line += preview({ name: part, value }, LINE_CHARS / 2);
      }
    }
    this.#lines.push(quote(line, LINE_CHARS));
    if (this.#lines.length > KEPT.first + KEPT.last) this.#dropped += this.#lines.splice(KEPT.first, 1).length;
  }

  take(): string[] | undefined {
    const lines = this.#dropped > 0 ? this.#lines.toSpliced(KEPT.first, 0, `… ${this.#dropped} more`) : this.#lines;
    this.#lines = [];
    this.#dropped = 0;
    return lines.length > 0 ? lines : undefined;
  }
}

import { redact } from "../../redaction/redact.ts";
import { printable } from "../../text/printable.ts";

const BLOCK_LENGTH = 2048;
/** Longer than any credential. */
export const MARGIN = 16 * 1024;
/** How much of each end of a very long line is kept. */
const LINE_END_LENGTH = 2048;
const LONG_LINE_END = LINE_END_LENGTH + MARGIN;

/** Cuts a stream into blocks of whole lines, at places that do not depend on the pieces in which it came. */
export class BlockSplitter {
  readonly #onBlock: (block: string) => void;
  #pending = "";
  /** The start of the block, once its last line has grown too long. `pending` is then the latest of that line. */
  #head: string | undefined;

  constructor(onBlock: (block: string) => void) {
    this.#onBlock = onBlock;
  }

  push(piece: string): void {
    for (let at = 0; at < piece.length; ) {
      const missing = this.#head === undefined ? BLOCK_LENGTH - this.#pending.length : 0;
      const lineEnd = piece.indexOf("\n", at + Math.max(0, missing)) + 1;
      const end = lineEnd || piece.length;
      this.#append(piece.slice(at, end));
      at = end;
      if (!lineEnd) break;
      const block = this.rest();
      [this.#head, this.#pending] = [undefined, ""];
      this.#onBlock(block);
    }
  }

  /** The block that is not complete yet. */
  rest(): string {
    return this.#head === undefined ? this.#pending : joinEnds(this.#head, this.#pending.slice(-LONG_LINE_END));
  }

  #append(text: string): void {
    this.#pending += text;
    if (this.#pending.length <= BLOCK_LENGTH + 2 * LONG_LINE_END) return;
    this.#head ??= this.#pending.slice(0, BLOCK_LENGTH + LONG_LINE_END);
    this.#pending = this.#pending.slice(-LONG_LINE_END);
  }
}

/** A cut can split a credential so that no detector matches it. So each end is redacted before it is trimmed. */
function joinEnds(head: string, tail: string): string {
  const start = redact(printable(head)).slice(0, -MARGIN);
  const end = redact(printable(tail)).slice(MARGIN);
  return `${start}…\n…${end || (tail.endsWith("\n") ? "\n" : "")}`.toWellFormed();
}

import { MAX_TEXT_LENGTH } from "./clip.ts";

/** Reads a log of any length in bounded memory, and keeps the lines that may explain its failure. */
export class LogReader {
  #kept = "";

  /** Takes the next piece, which may end anywhere. */
  push(text: string): void {
    this.#kept += text;
    if (this.#kept.length > 4 * MAX_TEXT_LENGTH) this.#kept = this.#kept.slice(-2 * MAX_TEXT_LENGTH);
  }

  /** What is kept so far, not yet redacted. It is recognised as the whole log would be. */
  text(): string {
    return this.#kept;
  }
}

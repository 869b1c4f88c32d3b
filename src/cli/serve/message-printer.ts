import { escapeInvisible } from "../../core/text/printable.ts";
import { applyStyle } from "../terminal.ts";

const MAX_WAIT_MS = 250;

/** Prints our messages between the dev server's lines, waiting briefly if it is in the middle of one. */
export class MessagePrinter {
  #held: string[] = [];
  #isMidLine = false;
  #timer: NodeJS.Timeout | undefined;

  print(line: string): void {
    this.#held.push(
      `${applyStyle("dim", `${new Date().toTimeString().slice(0, 8)} [dejabug]`)} ${escapeInvisible(line)}\n`,
    );
    if (this.#isMidLine) this.#timer ??= setTimeout(() => this.flush(), MAX_WAIT_MS);
    else this.flush();
  }

  /** Call this with each piece of the dev server's output, after it is printed. */
  noteOutput(text: string): void {
    this.#isMidLine = !text.endsWith("\n");
    if (!this.#isMidLine) this.flush();
  }

  flush(): void {
    if (this.#held.length === 0) return;
    clearTimeout(this.#timer);
    process.stdout.write((this.#isMidLine ? "\n" : "") + this.#held.join(""));
    [this.#held, this.#isMidLine, this.#timer] = [[], false, undefined];
  }
}

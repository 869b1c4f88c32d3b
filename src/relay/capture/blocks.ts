/** A cheap test for every line. `recognise` later decides whether there really is an error. */
const ERROR_HINT = /error|exception|panic|fatal|traceback|fail|segmentation|not found/i;
const LINES_BEFORE = 40;
const LINES_AFTER = 150;
const MAX_LINES = 600;
const MAX_CHARS = 64 * 1024;
const QUIET_MS = 200;
/** A block ends at this age even if the program never pauses. */
const MAX_AGE_MS = 1_000;

/** Gathers the lines around each sign of an error, so that a report of many lines is read whole. */
export class ErrorBlocks {
  readonly #onBlock: (lines: string[]) => void;
  #lines: string[] = [];
  #open: { timer: NodeJS.Timeout; chars: number; lastSign: number } | undefined;

  constructor(onBlock: (lines: string[]) => void) {
    this.#onBlock = onBlock;
  }

  add(line: string): void {
    const isSign = ERROR_HINT.test(line);
    if (isSign && !this.#open) this.#start();
    const count = this.#lines.push(line);
    const open = this.#open;
    if (!open) {
      if (count === 4 * LINES_BEFORE) this.#lines = this.#lines.slice(-LINES_BEFORE);
      return;
    }
    open.chars += line.length;
    if (isSign) open.lastSign = count;
    if (count - open.lastSign >= LINES_AFTER) this.end();
    else if (count >= MAX_LINES || open.chars >= MAX_CHARS) this.#endBeforeLastReport(open.lastSign - 1);
  }

  end(): void {
    if (!this.#open) return;
    clearInterval(this.#open.timer);
    this.#open = undefined;
    this.#onBlock(this.#lines.splice(0));
  }

  /** Half of an error report would get a different signature, so the last report moves to the next block. */
  #endBeforeLastReport(lastSign: number): void {
    const rest = lastSign > LINES_BEFORE ? this.#lines.splice(lastSign) : [];
    this.end();
    for (const line of rest) this.add(line);
  }

  #start(): void {
    this.#lines = this.#lines.slice(-LINES_BEFORE);
    let [seen, age] = [0, 0];
    const timer = setInterval(() => {
      age += QUIET_MS / 2;
      if (this.#lines.length === seen || age >= MAX_AGE_MS) this.end();
      seen = this.#lines.length;
    }, QUIET_MS / 2).unref();
    this.#open = { timer, chars: 0, lastSign: 0 };
  }
}

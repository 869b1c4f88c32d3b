// biome-ignore-all lint/suspicious/noControlCharactersInRegex: terminal escapes are what this reads

/** A CSI sequence with its parameters and final byte, a control string, a shorter escape, or one control character. */
const CONTROL =
  /\x1b\[([0-?]{0,64})[ -/]{0,4}([@-~])|\x1b[\]P_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\x1b[ -/]{0,4}[0-~]|[\0-\x08\n-\x1f]/g;
/** The start of one of those, at the end of a piece. */
const UNFINISHED = /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]P_][^\x07\x1b\n]{0,2048}\x1b?|[ -/]{0,4})$/;
/** No screen is taller, so the cursor cannot go back to an earlier row. */
const LIVE_ROWS = 256;
/** For a terminal that does not know its width. */
const DEFAULT_COLUMNS = 80;

interface Row {
  text: string;
  /** Its line goes on in the next row. */
  wraps: boolean;
}

/**
 * Turns what was written to a terminal into the lines that it left there: no colours, and no progress lines that were
 * erased. A line that wrapped stays one line, and text stays when the whole screen is cleared, as in a scrollback.
 */
export class ScreenText {
  readonly #width: () => number;
  readonly #onText: (text: string) => void;
  #current: Row = { text: "", wraps: false };
  readonly #rows: Row[] = [this.#current];
  #row = 0;
  #column = 0;
  #unfinished = "";

  constructor(width: () => number, onText: (text: string) => void) {
    this.#width = () => width() || DEFAULT_COLUMNS;
    this.#onText = onText;
  }

  /** Takes the next piece, which may end anywhere. */
  push(piece: string): void {
    const whole = this.#unfinished + piece;
    this.#unfinished = UNFINISHED.exec(whole)?.[0] ?? "";
    const text = whole.slice(0, whole.length - this.#unfinished.length);
    let at = 0;
    for (const { 0: control, 1: parameters = "", 2: command, index } of text.matchAll(CONTROL)) {
      this.#write(text.slice(at, index));
      at = index + control.length;
      if (command) this.#runSequence(command, Number.parseInt(parameters, 10) || 0);
      else this.#runControl(control);
    }
    this.#write(text.slice(at));
  }

  end(): void {
    const rest = joinRows(this.#rows).slice(0, -1);
    if (rest !== "") this.#onText(rest);
  }

  #write(text: string): void {
    const width = this.#width();
    for (let at = 0; at < text.length; ) {
      if (this.#column >= width) {
        this.#current.wraps = true;
        this.#moveTo(this.#row + 1, 0);
      }
      const part = text.slice(at, at + width - this.#column);
      const old = this.#current.text;
      this.#current.text =
        old.slice(0, this.#column).padEnd(this.#column) + part + old.slice(this.#column + part.length);
      this.#column += part.length;
      at += part.length;
    }
  }

  #runControl(control: string): void {
    if (control === "\n") this.#moveTo(this.#row + 1, 0);
    else if (control === "\r") this.#column = 0;
    else if (control === "\b") this.#moveTo(this.#row, this.#column - 1);
    else if (control === "\x1bc") this.#startBelow();
  }

  #runSequence(command: string, parameter: number): void {
    const [row, column, count] = [this.#row, this.#column, parameter || 1];
    if (command === "A") this.#moveTo(row - count, column);
    else if (command === "B") this.#moveTo(row + count, column);
    else if (command === "C") this.#moveTo(row, column + count);
    else if (command === "D") this.#moveTo(row, column - count);
    else if (command === "E") this.#moveTo(row + count, 0);
    else if (command === "F") this.#moveTo(row - count, 0);
    else if (command === "G") this.#moveTo(row, count - 1);
    else if (command === "K") this.#eraseInRow(parameter);
    else if (command === "J" && parameter === 0) {
      this.#eraseInRow(0);
      this.#rows.length = row + 1;
    }
    // Which of our rows is at the top of the screen is not known, so a place on it cannot be found.
    else if ("HfJd".includes(command)) this.#startBelow();
  }

  /** 0 erases from the cursor on, 1 up to it, and 2 all. */
  #eraseInRow(part: number): void {
    const row = this.#current;
    const after = part === 1 ? row.text.slice(this.#column + 1) : "";
    if (part === 0) row.text = row.text.slice(0, this.#column);
    else row.text = after && " ".repeat(this.#column + 1) + after;
    row.wraps &&= after !== "";
  }

  #startBelow(): void {
    this.#moveTo(this.#rows.length - 1, 0);
    if (this.#current.text !== "") this.#moveTo(this.#row + 1, 0);
  }

  #moveTo(row: number, column: number): void {
    this.#row = Math.max(0, Math.min(row, this.#rows.length));
    this.#column = Math.max(0, Math.min(column, this.#width() - 1));
    this.#current = this.#rows[this.#row] ?? { text: "", wraps: false };
    this.#rows[this.#row] = this.#current;
    if (this.#row < 2 * LIVE_ROWS) return;
    this.#onText(joinRows(this.#rows.splice(0, LIVE_ROWS)));
    this.#row -= LIVE_ROWS;
  }
}

function joinRows(rows: Row[]): string {
  return rows.map(({ text, wraps }) => (wraps ? text : `${text}\n`)).join("");
}

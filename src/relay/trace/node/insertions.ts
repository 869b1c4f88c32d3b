/** The global through which instrumented code reaches the recorder. */
export const RECORDER = "__dejabug";

// The space keeps a `/` before it from starting a line comment.
const [OPEN, CLOSE] = [" /*<dj*/", "/*dj>*/"];
// An arrow function's source ends inside its last insertion.
const INSERTED = / \/\*<dj\*\/.*?(?:\/\*dj>\*\/|$)/gm;

/** Text to add to code. Nothing is removed and no line is added, so line numbers hold and the change can be undone. */
export class Insertions {
  readonly #all: { at: number; text: string }[] = [];

  /** Those at one offset keep the order in which they were added. */
  add(at: number, text: string): void {
    this.#all.push({ at, text: OPEN + text + CLOSE });
  }

  get sorted(): { at: number; text: string }[] {
    return this.#all.sort((a, b) => a.at - b.at);
  }

  applyTo(code: string): string {
    let from = 0;
    const parts = this.sorted.map(({ at, text }) => {
      const before = code.slice(from, at);
      from = at;
      return before + text;
    });
    return parts.join("") + code.slice(from);
  }
}

/** The code as it was, in a function's source or in a line that Node prints above an uncaught error. */
export function removeInsertions(text: string): string {
  return text.replace(INSERTED, "");
}

/** Words that a line about a failure has, in any tool. Most lines of a long log have none, and are passed over at once. */
const FAILURE_KEYWORD =
  /rror|RROR|ERR|[Ff]ail|FAIL|xception|atal|FATAL|anic|raceback|ssert|not |n't|enied|efused|nable to|nvalid|ndefined|imed out|xpected|fault|bort|illed|[✕✗✘✖×●]|\.\w{1,6}[:(]\d/g;
const FAILED_TEST = /FAIL|[✕✗✘✖×●]|not ok |\bFailure\b|\bfailing\b|Assertion|panicked|^E {3}/;
const LABELLED_ERROR = /(?:[Ee]rror|Exception|[Ff]atal|panic)\b[^ ]{0,12}[:\]]|ERR|FATAL|Traceback|\berror [A-Z]+\d/;
const PASSED_OR_WARNED = /[✓✔√]|PASS|\bok$|[Ww]arning|WARN/;

export const MAX_STRENGTH = 3;
const REMEMBERED_LINES = 4096;
const [ZERO, NINE] = [48, 57];

/** Rates the blocks of one log by how likely they are to explain a failure. */
export class SignRater {
  /** Hashes of recent lines. A line that is printed again and again, with other numbers, counts only once. */
  readonly #seen = new Int32Array(REMEMBERED_LINES);

  /** From 0, for a block with no new sign of a failure, to `MAX_STRENGTH`. */
  rate(block: string): number {
    let strength = 0;
    FAILURE_KEYWORD.lastIndex = 0;
    while (strength < MAX_STRENGTH && FAILURE_KEYWORD.test(block)) {
      const start = block.lastIndexOf("\n", FAILURE_KEYWORD.lastIndex - 1) + 1;
      const end = block.indexOf("\n", FAILURE_KEYWORD.lastIndex) + 1 || block.length;
      FAILURE_KEYWORD.lastIndex = end;
      if (this.#isNew(block, start, end)) strength = Math.max(strength, rateLine(block.slice(start, end).trimEnd()));
    }
    return strength;
  }

  #isNew(block: string, start: number, end: number): boolean {
    let hash = 1;
    for (let at = start; at < end; at++) {
      const code = block.charCodeAt(at);
      if (code < ZERO || code > NINE) hash = (Math.imul(hash, 31) + code) | 0;
    }
    const slot = hash & (REMEMBERED_LINES - 1);
    const isNew = this.#seen[slot] !== hash;
    this.#seen[slot] = hash;
    return isNew;
  }
}

function rateLine(line: string): number {
  if (FAILED_TEST.test(line)) return 3;
  if (LABELLED_ERROR.test(line)) return 2;
  return PASSED_OR_WARNED.test(line) ? 0 : 1;
}

import { redact } from "../../redaction/redact.ts";
import { printable } from "../../text/printable.ts";
import { findMarks, type Mark, mayHaveMarks } from "./steps.ts";

export const MAX_TEXT_LENGTH = 256 * 1024;
/** Stands where lines were left out. */
export const GAP = "[… lines left out …]";

/** Reading costs by the line as well as by the character, so a short line is counted as this long. */
export const MIN_LINE_COST = 16;
/** Leaves room for the gaps, and for redaction to lengthen the text. */
const BUDGET = MAX_TEXT_LENGTH - 32 * 1024;
/** How much is kept of the end of the log, and of the end of a failed step, whatever it says. */
const END_LENGTH = 40 * 1024;
/** A report goes on below its first line, in lines that have no sign of their own. */
const BLOCKS_AFTER_SIGN = 2;
const MARKS_IN_A_GAP = 4;
const MAX_MARK_LENGTH = 2048;

interface Step {
  state: "running" | "failed" | "over";
}

interface Block {
  index: number;
  text: string;
  cost: number;
  /** How likely it is to explain the failure, from its own signs or those of the blocks next to it. */
  strength: number;
  step: Step;
  /** The lines in it that start or end a step. They stay when it goes, so that steps do not run together. */
  marks: string[];
  /** The step marks of the blocks that were dropped between the previous kept block and this one. */
  marksBefore: string[];
  /** The text around it, which may show that part of it is a credential. */
  before: string[];
  after: string;
}

/** Reads a log of any length in bounded memory, and keeps the lines that may explain its failure. */
export class LogReader {
  /** All of the log, until it is too long. */
  #whole: string | undefined = "";
  readonly #splitter = new BlockSplitter((block) => this.#add(block));
  readonly #rater = new SignRater();
  /** The end of the log so far. Blocks move from here to `kept`, and compete there. */
  readonly #recent: Block[] = [];
  readonly #kept: Block[] = [];
  #recentCost = 0;
  #keptCost = 0;
  #step: Step = { state: "running" };
  #lastSign = { index: 0, strength: 0 };

  /** Takes the next piece, which may end anywhere. */
  push(text: string): void {
    if (this.#whole === undefined) this.#splitter.push(text);
    else {
      this.#whole += text;
      if (this.#whole.length > MAX_TEXT_LENGTH) this.#startSelecting(this.#whole);
    }
  }

  /** A short log as it came, or what is kept of a long one. It is recognised as the whole log would be. */
  text(): string {
    if (this.#whole !== undefined) {
      if (fits(this.#whole)) return this.#whole;
      this.#startSelecting(this.#whole);
    }
    const blocks = [...this.#kept, ...this.#recent].map((block) => ({ ...block }));
    const rest = this.#splitter.rest();
    for (;;) {
      const text = render(blocks, rest);
      if (fits(text) || blocks.length === 0) return text;
      for (let count = Math.ceil(blocks.length / 4); count > 0; count--)
        dropWeakest(blocks, Math.max(1, blocks.length - this.#recent.length));
    }
  }

  #startSelecting(whole: string): void {
    this.#whole = undefined;
    this.#splitter.push(whole);
  }

  #add(text: string): void {
    const previous = this.#recent.at(-1);
    const index = (previous?.index ?? -1) + 1;
    const plain = mayHaveMarks(text) ? printable(text) : "";
    const marks = findMarks(plain);
    const block: Block = {
      index,
      text,
      cost: measureCost(text),
      strength: this.#rate(text, index),
      step: this.#step,
      marks: keepEnds(marks)
        .map(({ start, end }) => plain.slice(start, end).trimEnd())
        .filter((mark) => mark.length <= MAX_MARK_LENGTH),
      marksBefore: [],
      before: previous ? takeLast([...previous.before, previous.text], MARGIN) : [],
      after: "",
    };
    if (previous) previous.after = text;
    this.#recent.push(block);
    this.#recentCost += block.cost;
    for (const mark of marks) this.#follow(mark, block);
    while (this.#recentCost > END_LENGTH && this.#recent.length > 1) this.#retire();
  }

  #rate(text: string, index: number): number {
    const own = index === 0 ? MAX_STRENGTH : this.#rater.rate(text);
    const previous = this.#recent.at(-1);
    if (previous) previous.strength = Math.max(previous.strength, own - 0.5);
    const inherited = index - this.#lastSign.index <= BLOCKS_AFTER_SIGN ? this.#lastSign.strength - 0.25 : 0;
    if (own > 0 && own >= inherited) this.#lastSign = { index, strength: own };
    return Math.max(own, inherited);
  }

  #follow({ kind }: Mark, block: Block): void {
    const step = this.#step;
    if (kind === "failed" || kind === "annotation") {
      step.state = "failed";
      const end = kind === "failed" ? this.#recent.filter((each) => each.step === step) : [];
      for (const each of [...end, block]) each.strength = MAX_STRENGTH + (kind === "failed" ? 1 : 0);
      block.step = step;
      return;
    }
    if (step.state === "running") step.state = "over";
    this.#step = { state: kind === "start" ? "running" : "over" };
    if (block.step.state !== "failed") block.step = this.#step;
  }

  #retire(): void {
    const block = this.#recent.shift();
    if (!block) return;
    this.#recentCost -= block.cost;
    this.#kept.push(block);
    this.#keptCost += block.cost;
    while (this.#keptCost > BUDGET - END_LENGTH)
      this.#keptCost -= dropWeakest(this.#kept, this.#kept.length, this.#recent[0]);
  }
}

/** A text of any length as a `LogReader` leaves it. */
export function condense(text: string): string {
  if (fits(text)) return text;
  const reader = new LogReader();
  reader.push(text);
  return reader.text();
}

function fits(text: string): boolean {
  if (text.length > MAX_TEXT_LENGTH) return false;
  return text.length * MIN_LINE_COST <= MAX_TEXT_LENGTH || measureCost(text) <= MAX_TEXT_LENGTH;
}

function measureCost(text: string): number {
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return Math.max(text.length, lines * MIN_LINE_COST);
}

/** Drops one of the first `count` blocks, and returns its cost. Of equals the later goes, as the first error matters most. */
function dropWeakest(blocks: Block[], count: number, following?: Block): number {
  let [weakest, lowest] = [0, Number.POSITIVE_INFINITY];
  for (let at = count - 1; at >= 0 && lowest > 0; at--) {
    const { strength = 0, step } = blocks[at] ?? {};
    const worth = step?.state === "over" ? strength / (MAX_STRENGTH + 2) : strength;
    if (worth < lowest) [weakest, lowest] = [at, worth];
  }
  const [dropped] = blocks.splice(weakest, 1);
  const next = blocks[weakest] ?? following;
  if (dropped && next) next.marksBefore = keepEnds([...dropped.marksBefore, ...dropped.marks, ...next.marksBefore]);
  return dropped?.cost ?? 0;
}

function keepEnds<Item>(marks: Item[]): Item[] {
  return marks.length > MARKS_IN_A_GAP ? marks.toSpliced(MARKS_IN_A_GAP / 2, marks.length - MARKS_IN_A_GAP) : marks;
}

/** The fewest of the last texts that have `length` characters together. */
function takeLast(texts: string[], length: number): string[] {
  let [start, total] = [texts.length, 0];
  while (start > 0 && total < length) total += texts[--start]?.length ?? 0;
  return texts.slice(start);
}

function render(blocks: readonly Block[], rest: string): string {
  const runs: Block[][] = [];
  for (const block of blocks) {
    const run = runs.at(-1);
    if (run?.at(-1)?.index === block.index - 1) run.push(block);
    else runs.push([block]);
  }
  if (runs.length === 0) return redact(printable(rest));
  return runs.map((run) => renderRun(run, run === runs.at(-1) ? rest : undefined)).join("");
}

/** Redacts a run with the text around it, since a key's body is detected by its header. Line numbers stay the same. */
function renderRun(run: readonly Block[], rest: string | undefined): string {
  const { index = 0, marksBefore = [], before = [] } = run[0] ?? {};
  const lead = printable(before.join(""));
  const own = printable(run.map(({ text }) => text).join("") + (rest ?? ""));
  const trail = rest === undefined ? printable(run.at(-1)?.after ?? "") : "";
  const lines = redact(lead + own + trail).split("\n");
  const start = lead.split("\n").length - 1;
  const kept = lines.slice(start, start + own.split("\n").length);
  if (rest === undefined) kept[kept.length - 1] = "";
  const gap = index === 0 ? [] : ["", GAP, ...marksBefore.flatMap((mark) => [redact(mark), GAP]), ""];
  return [...gap, ...kept].join("\n");
}

/** Words that a line about a failure has, in any tool. Most lines of a long log have none, and are passed over at once. */
const FAILURE_KEYWORD =
  /rror|RROR|ERR|[Ff]ail|FAIL|xception|atal|FATAL|anic|raceback|ssert|not |n't|enied|efused|nable to|nvalid|ndefined|imed out|xpected|fault|bort|illed|[✕✗✘✖×●]|\.\w{1,6}[:(]\d/g;
const FAILED_TEST = /FAIL|[✕✗✘✖×●]|not ok |\bFailure\b|\bfailing\b|Assertion|panicked|^E {3}/;
const LABELLED_ERROR = /(?:[Ee]rror|Exception|[Ff]atal|panic)\b[^ ]{0,12}[:\]]|ERR|FATAL|Traceback|\berror [A-Z]+\d/;
const PASSED_OR_WARNED = /[✓✔√]|PASS|\bok$|[Ww]arning|WARN/;

const MAX_STRENGTH = 3;
const REMEMBERED_LINES = 4096;
const [ZERO, NINE] = [48, 57];

/** Rates the blocks of one log by how likely they are to explain a failure. */
class SignRater {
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

export const BLOCK_LENGTH = 2048;
/** Longer than any credential. */
const MARGIN = 16 * 1024;
/** How much of each end of a very long line is kept. */
const LINE_END_LENGTH = 2048;
export const LONG_LINE_END = LINE_END_LENGTH + MARGIN;

/** Cuts a stream into blocks of whole lines, at places that do not depend on the pieces in which it came. */
class BlockSplitter {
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

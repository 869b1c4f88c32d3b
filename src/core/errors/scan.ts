import { joinPatterns } from "../patterns.ts";
import type { Finding, Format } from "./formats/format.ts";
import { FORMATS } from "./formats/index.ts";

/**
 * Most lines of a log open no format, and two tests rule them out much faster than one test for each format would.
 * They are separate so that the second stays anchored, and is tried only at the start of a line.
 */
const ANY_KEYWORD = joinPatterns(FORMATS.flatMap(({ keyword }) => keyword ?? []));
const ANY_OTHER_OPENING = joinPatterns(FORMATS.flatMap(({ keyword, opening }) => (keyword ? [] : opening)));
/** Formats have many different shapes, which makes reading `keyword` from each of them slow. */
const KEYWORDS = FORMATS.map(({ keyword }) => keyword);

/**
 * Reading a report costs far more than matching a line, and an answer lists only a few failures. So reading has a
 * budget, counted in lines. When the start of a log uses it up, the last lines get a budget of their own.
 */
export const BUDGET = 3_000;
/** A format that has spent this much is skipped, so that many logged traces leave budget for a test runner's report. */
export const BUDGET_OF_A_FORMAT = 1_200;
export const LAST_LINES = 300;
const LAST_BUDGET = 600;
/** What each call of a format's `read` costs, whether or not it finds anything. */
const COST_OF_ASKING = 4;
const LINES_BEHIND = 300;

/** Past this many, warnings are skipped unread, so that they cannot use up the budget before the error. */
const MAX_WARNINGS = 20;
const SAYS_WARNING = /warn(?:ing)?\b/i;
const SAYS_ERROR = /error|fail/i;

/** One reading. It opened at line `at`, and may have looked back as far as `floor`. */
export interface Passage {
  floor: number;
  at: number;
  end: number;
  findings: Finding[];
}

/** Offers each line to each format, once. */
export function scan(lines: readonly string[]): Passage[] {
  const scanner = new Scanner(lines);
  scanner.spend(BUDGET);
  scanner.skipTo(lines.length - LAST_LINES);
  scanner.spend(LAST_BUDGET);
  return scanner.passages;
}

/** The formats that may open on a line, in order. */
export function selectFormats(line: string): readonly Format[] {
  const hasOpening = ANY_OTHER_OPENING.test(line);
  if (!hasOpening && !ANY_KEYWORD.test(line)) return [];
  return FORMATS.filter((_, index) => KEYWORDS[index]?.test(line) ?? hasOpening);
}

class Scanner {
  readonly passages: Passage[] = [];
  readonly #lines: readonly string[];
  readonly #spent = new Map<Format, number>();
  #at = 0;
  #floor = 0;
  #budget = 0;
  #warnings = 0;

  constructor(lines: readonly string[]) {
    this.#lines = lines;
  }

  spend(budget: number): void {
    this.#budget = budget;
    this.#spent.clear();
    while (this.#at < this.#lines.length && this.#budget > 0) {
      const line = this.#lines[this.#at] ?? "";
      const isSurplus = this.#warnings >= MAX_WARNINGS && SAYS_WARNING.test(line) && !SAYS_ERROR.test(line);
      const isRead = line !== "" && !isSurplus && selectFormats(line).some((format) => this.#read(format, line));
      if (!isRead) this.skipTo(this.#at + 1);
    }
  }

  skipTo(end: number): void {
    this.#at = Math.max(this.#at, end);
  }

  #read(format: Format, line: string): boolean {
    const spent = this.#spent.get(format) ?? 0;
    const match = spent < BUDGET_OF_A_FORMAT && format.opening.exec(line);
    if (!match) return false;

    // A format sees no further than the budget reaches, so one endless trace cannot overspend it.
    const start = Math.max(0, this.#at - LINES_BEHIND);
    const isShort = this.#lines.length <= this.#at + this.#budget;
    const [lines, offset] = isShort
      ? [this.#lines, 0]
      : [this.#lines.slice(start, this.#at + Math.max(this.#budget, LAST_LINES)), start];
    const [at, floor] = [this.#at - offset, Math.max(0, this.#floor - offset)];
    const reading = format.read({ lines, at, floor, groups: match.groups ?? {} });
    const cost = COST_OF_ASKING + (reading ? reading.end + offset - this.#at : 0);
    this.#spent.set(format, spent + cost);
    if (!reading) return false;
    this.#budget -= cost;

    const { opening: _opening, keyword: _keyword, read: _read, ...traits } = format;
    const findings = reading.findings.map((finding) => ({ ...traits, ...finding }));
    this.#warnings += findings.filter(({ kind }) => kind === "warning").length;
    this.passages.push({ floor: this.#floor, at: this.#at, end: reading.end + offset, findings });
    this.#floor = Math.min(reading.end + offset, this.#lines.length);
    this.#at = Math.max(this.#at + 1, this.#floor);
    return true;
  }
}

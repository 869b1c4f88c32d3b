import { findMatches } from "../../patterns.ts";
import type { Span } from "../detector.ts";

/** Node prints 100 items of a list, each on a line of its own. */
const MAX_LINES = { list: 102, string: 20 };
const MAX_DEPTH = 8;
const OPENING_QUOTE = /(?:(?<![\w\\])[bENux]|(?<![\w\\]))(?<quote>\\{0,3}["'])/y;
/** At a line end: the line was cut short, or the next is blank, a caret, a stack frame or another message. */
const VALUE_STOPS =
  /(?<=\.\.\.|…)|\r?\n[ \t]{0,200}(?:[\r\n^]|at |File "|from \S+:\d|#\d|\d+\) |[\w.]{0,80}(?:Error|Exception|ERROR)\b)/y;
const LINE_END = /[\r\n]|$/g;

export interface Extent {
  /** Of what is between the quotes or brackets. */
  start: number;
  end: number;
  /** Just past the closing one. */
  next: number;
}

/** Finds where printed values end, from first to last. They may hold quotes, brackets and line ends, or be cut short. */
export class ValueReader {
  readonly text: string;
  /** Where the last failed search stopped. Searches before it stay on their own line, which keeps the time linear. */
  #searchedUpTo = 0;

  constructor(text: string) {
    this.text = text;
  }

  /** The string that opens here, if one does. One that never closes takes the rest of its line. */
  readString(at: number): Extent | undefined {
    const { text } = this;
    const opening = matchAt(OPENING_QUOTE, text, at);
    const quote = opening?.groups?.quote;
    if (!opening || !quote) return undefined;
    const start = at + opening[0].length;
    let end = start;
    for (let lines = 0; end < text.length; end++) {
      if (text.startsWith(quote, end)) {
        const next = end + quote.length;
        // SQL escapes a quote by doubling it, and a driver that prints `O'Brien` may not escape it at all.
        if (text.startsWith(quote, next)) end = next + quote.length - 1;
        else if (!/\w/.test(text.charAt(next))) return { start, end, next };
      } else if (text[end] === "\\" && /[\\"']/.test(text.charAt(end + 1))) end++;
      else if (isLineEnd(text, end) && (++lines > MAX_LINES.string || this.#stopsAt(end))) break;
    }
    return this.#giveUp(start, end);
  }

  /** The list whose bracket opens here. One that never closes takes the rest of its line. */
  readList(at: number): Extent {
    const { text } = this;
    const start = at + 1;
    let end = start;
    for (let depth = 1, lines = 0; end < text.length && depth <= MAX_DEPTH; end++) {
      const char = text.charAt(end);
      if ("([{".includes(char)) depth++;
      else if (")]}".includes(char) && --depth === 0) return { start, end, next: end + 1 };
      else if ("\"'\\bENux".includes(char)) {
        const string = this.readString(end);
        if (string && string.next === string.end) break;
        if (string) end = string.next - 1;
      } else if (isLineEnd(text, end) && (++lines > MAX_LINES.list || this.#stopsAt(end))) break;
    }
    return this.#giveUp(start, end);
  }

  /** A list of values that are printed with no quotes, so that only the words after it tell where it closes. */
  readUnquotedList(at: number, upToClosing: RegExp): Extent {
    const inside = matchAt(upToClosing, this.text, at + 1)?.[0];
    if (inside === undefined) return this.readList(at);
    const end = at + 1 + inside.length;
    return { start: at + 1, end, next: end + 1 };
  }

  #stopsAt(lineEnd: number): boolean {
    return lineEnd < this.#searchedUpTo || matchAt(VALUE_STOPS, this.text, lineEnd) !== null;
  }

  #giveUp(start: number, reached: number): Extent {
    this.#searchedUpTo = Math.max(this.#searchedUpTo, reached);
    return readRestOfLine(this.text, start);
  }
}

export function findLineEnd(text: string, at: number): number {
  LINE_END.lastIndex = at;
  return LINE_END.exec(text)?.index ?? text.length;
}

/** What a sticky pattern matches at exactly this place. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

export function readRestOfLine(text: string, start: number): Extent {
  const end = findLineEnd(text, start);
  return { start, end, next: end };
}

function isLineEnd(text: string, at: number): boolean {
  return text[at] === "\r" || (text[at] === "\n" && text[at - 1] !== "\r");
}

/** `?`, `$1`, `:name`, `@p0`, `%(name)s`, a template, and the words that say that a value is missing. */
const NO_DATA =
  /\?\d*|(?<![\w$])(?:\$\d{1,4}|[:@$][a-z_]\w{0,63})(?=\s*(?:[,)]|::|$))|::\w+|%(?:\(\w{1,64}\))?[sdv]\b|[$#]?\{[\w.]{1,64}\}|\\[nrt]|\b(?:null|nil|none|undefined|nan|default|true|false|current_timestamp|now(?=\(\))|array|object)\b/gi;
const WORD_CHARACTER = /[\w\u00c0-\uffff]/;
const LINE = /\S(?:[^\r\n]*\S)?/g;

/** `email: `, `'email': `, `"email" => `, `@p0=`, `$1 = `, or the first of one of Rails's pairs. */
const KEY =
  /[\s,{]{0,200}(?:(?:(?<quote>\\?["'])[\w.$:]{1,64}\k<quote>|[\w.]{0,64}) ?(?:=>|:(?= |\\?["'])|(?<=["']):) ?|[$@]\w{1,64} ?= ?|\[\\?"\w{1,64}\\?", )/y;
const BARE = /[^,()[\]{}\r\n]{0,256}/y;
const AFTER_VALUE = /(?: \([^()\r\n]{1,64}\)){0,4}[\s\]}]{0,200}/y;

/** A span for each line of a value, unless it has only placeholders. A list is one value, as its length is data too. */
export function* findDataSpans(text: string, { start, end }: Span): Iterable<Span> {
  const value = text.slice(start, end);
  if (!WORD_CHARACTER.test(value.replace(NO_DATA, ""))) return;
  for (const line of findMatches(LINE, value))
    yield { start: start + line.index, end: start + line.index + line[0].length };
}

/** The values in a list of `name: value` pairs, leaving the names. Any part not in that form is redacted whole. */
export function* findValueSpans(text: string, list: Span): Iterable<Span> {
  const inside = text.slice(0, list.end);
  const reader = new ValueReader(inside);
  let at = list.start;
  for (let key = matchAt(KEY, inside, at); key; key = matchAt(KEY, inside, at)) {
    const start = at + key[0].length;
    const bareEnd = start + (matchAt(BARE, inside, start)?.[0].length ?? 0);
    const string = reader.readString(start);
    const end = string?.next ?? (/[([{]/.test(inside.charAt(bareEnd)) ? reader.readList(bareEnd).next : bareEnd);
    // MongoDB makes these itself.
    if (!/^(?:new )?ObjectId\(/.test(inside.slice(start, bareEnd + 1)))
      yield* findDataSpans(inside, string ?? { start, end });
    at = end + (matchAt(AFTER_VALUE, inside, end)?.[0].length ?? 0);
  }
  yield* findDataSpans(inside, { start: at, end: list.end });
}

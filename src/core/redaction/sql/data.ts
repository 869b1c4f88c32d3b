import { findMatches } from "../../patterns/matches.ts";
import type { Span } from "../detector.ts";
import { matchAt, ValueReader } from "./value-reader.ts";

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

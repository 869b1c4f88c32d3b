import { matchesOf } from "../../patterns/matches.ts";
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

/** All of a value or a list, line by line, unless it holds only placeholders. A list's length is data too. */
export function* whole(text: string, { start, end }: Span): Iterable<Span> {
  const value = text.slice(start, end);
  if (!WORD_CHARACTER.test(value.replace(NO_DATA, ""))) return;
  for (const line of matchesOf(LINE, value))
    yield { start: start + line.index, end: start + line.index + line[0].length };
}

/** The values of a list that names its columns, which stay. Whatever is not of that form goes whole. */
export function* withoutNames(text: string, list: Span): Iterable<Span> {
  const inside = text.slice(0, list.end);
  const reader = new ValueReader(inside);
  let at = list.start;
  for (let key = matchAt(KEY, inside, at); key; key = matchAt(KEY, inside, at)) {
    const start = at + key[0].length;
    const bareEnd = start + (matchAt(BARE, inside, start)?.[0].length ?? 0);
    const string = reader.stringAt(start);
    const end = string?.next ?? (/[([{]/.test(inside.charAt(bareEnd)) ? reader.listAt(bareEnd).next : bareEnd);
    // MongoDB makes these itself.
    if (!/^(?:new )?ObjectId\(/.test(inside.slice(start, bareEnd + 1))) yield* whole(inside, string ?? { start, end });
    at = end + (matchAt(AFTER_VALUE, inside, end)?.[0].length ?? 0);
  }
  yield* whole(inside, { start: at, end: list.end });
}

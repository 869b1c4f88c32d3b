import { findMatches } from "../../patterns.ts";
import { type Detector, requireKeyword, type Span } from "../detector.ts";
import {
  type Extent,
  findDataSpans,
  findLineEnd,
  findValueSpans,
  matchAt,
  readRestOfLine,
  ValueReader,
} from "./value-reader.ts";

interface Statement extends Span {
  /** Laravel writes the values into the statement with no quotes. */
  isUnquoted: boolean;
}

/** Matches at the start of a word, or after an escaped line end such as `\n`. */
const WORD_START = /(?<![\w.-](?<!\\[nrt]))/.source;

/** Postgres quotes part of a statement after `LINE 1:`. */
const OPENING = new RegExp(
  String.raw`${WORD_START}(?:(?:insert|replace|merge)(?: ignore| or \w{1,8})?\s{1,40}into|update\s{1,40}\S{1,128}(?: (?:as )?\w{1,32})?\s{1,40}set|delete\s{1,40}from|(?<select>select)|(?<fragment>where|values|line \d{1,5}:))(?=[\s(\\])`,
  "gi",
);
const FROM = new RegExp(String.raw`${WORD_START}from\s`, "i");
/** At a line end: the line is unfinished, or the next starts with a clause. */
const GOES_ON =
  /(?<=[,(]|\b(?:select|from|where|set|and|or|values))\r?\n|\r?\n[ \t]{0,200}(?:[,()]|(?:from|where|set|and|or|on|values|join|left|right|inner|group|having|order)\s)/iy;
const LARAVEL = /[(,] ?SQL: $/;

/** What leads to a value: `values`, a column and its operator, or the name of one of Rails's binds. */
const BEFORE_VALUE = new RegExp(
  [
    String.raw`${WORD_START}(?<!= ?)(?<rows>values?)(?:\s|\\n){0,200}(?=\()`,
    String.raw`(?:${WORD_START}(?<clause>where|set|on|having|when|update)\b|\b(?:and|or)\b|,|: \.\.\.)(?:[\s(]|\\n){0,200}(?:not )?(?<column>[^\s,=(][^\s,=]{0,127}?)(?: ?(?:<>|[!<>]?=|<|(?<![->])>(?!>)) ?| (?:not )?(?:i?like |(?<range>between )|(?<set>in) ?(?=\()))`,
    String.raw` (?<binds>)(?=\[\[\\?"\w{1,64}\\?", )`,
  ].join("|"),
  "gi",
);
const NEXT_ROW = /,(?:\s|\\n){0,200}(?=\()/y;
const WRAPPER = /\w{1,32}\((?=\\?')/y;
/** Double quotes make a string in MySQL and SQLite. They make a name before a dot, or if the column has them too. */
const DOUBLE_QUOTE = /\\?"/y;
/** The quote may also be the one that closes a statement in source code. */
const QUALIFIER = /\\?"(?:\w{1,64}\\?"\.|[\s,;)]|$)/y;
const NUMBER = /-?\d[\w.]{0,64}/y;
const RANGE_GOES_ON = / and /iy;
const SUBQUERY = /\(\s{0,200}select\s/iy;
const UNQUOTED_ROWS = /[^\r\n]{0,4000}?(?=\)(?:\)(?:$|[\s"'\\])| (?:returning|on conflict|on duplicate) ))/y;
/** Laravel quotes every name, so what is not quoted is a value. It runs up to the next column or clause. */
const UNQUOTED_VALUE =
  /(?![`"(])[^\r\n]+?(?=(?:,| where| and| or) \(*(?:\\?[`"[]|\w+\(|not |exists )| (?:limit \d|order by |group by |returning )|\)+(?:[\r\n]|$| (?:at|in|and|or|limit|order) | [{[]|\\?["'])|[\r\n]|$)/y;

/** What drivers and ORMs call a statement's values, when they print them beside it. */
const PARAMETERS = new RegExp(
  String.raw`${WORD_START}(?:(?:param(?:eter)?s|bind(?:ing)?s?|args|replacements|fields|values?)\\?["']?(?:: ?|=)|with params |(?:generated in|cached since|no key|raw sql)[\w .]{0,24}\] )`,
  "gi",
);
const OPENS_LIST = /\\?["']?(?!\[REDACTED\])[([{]/y;
const NEAR = 2_000;

/** The values in SQL statements, and the lists of parameters that are printed beside them. */
export const valuesInStatements: Detector = requireKeyword(
  ["into", "update", "delete", "select", "where", "values", "line "],
  function* (text) {
    const statements = findStatements(text);
    const reader = new ValueReader(text);
    for (const statement of statements) yield* findLiterals(reader, statement);
    if (statements.length > 0) yield* findParameters(text, statements);
  },
);

function* findLiterals(reader: ValueReader, { start, end, isUnquoted }: Statement): Iterable<Span> {
  const { text } = reader;
  let readUpTo = start;
  let isInClause = text.startsWith("LINE", start);
  for (const match of findMatches(BEFORE_VALUE, text.slice(start, end))) {
    const { rows, clause, column = "", range, set, binds } = match.groups ?? {};
    const at = start + match.index + match[0].length;
    isInClause ||= clause !== undefined;
    if (at < readUpTo) continue;

    if (binds !== undefined) {
      const list = reader.readList(at);
      yield* findValueSpans(text, list);
      readUpTo = list.next;
      continue;
    }
    let value: Extent | undefined;
    if (rows) value = readRows(reader, at, isUnquoted);
    else if (set) value = matchAt(SUBQUERY, text, at) ? undefined : reader.readList(at);
    else if (isInClause) value = readLiteral(reader, at, column, isUnquoted);
    if (!value) continue;
    yield* findDataSpans(text, value);
    readUpTo = value.next;

    const upper = range && matchAt(RANGE_GOES_ON, text, value.next);
    const limit = upper && readLiteral(reader, value.next + upper[0].length, column, isUnquoted);
    if (limit) yield* findDataSpans(text, limit);
  }
}

/** Every row of an insert as one, so that their number does not change the error's signature. */
function readRows(reader: ValueReader, at: number, isUnquoted: boolean): Extent {
  const { text } = reader;
  if (isUnquoted) return reader.readUnquotedList(at, UNQUOTED_ROWS);
  let row = reader.readList(at);
  for (let gap = matchAt(NEXT_ROW, text, row.next); gap; gap = matchAt(NEXT_ROW, text, row.next))
    row = reader.readList(row.next + gap[0].length);
  return { ...row, start: at + 1 };
}

function readLiteral(reader: ValueReader, at: number, column: string, isUnquoted: boolean): Extent | undefined {
  const { text } = reader;
  const opening = at + (matchAt(WRAPPER, text, at)?.[0].length ?? 0);
  const isName = matchAt(column.includes('"') ? DOUBLE_QUOTE : QUALIFIER, text, opening);
  const string = isName ? undefined : reader.readString(opening);
  if (string) return string;
  const bare = matchAt(isUnquoted ? UNQUOTED_VALUE : NUMBER, text, at)?.[0];
  return bare ? { start: at, end: at + bare.length, next: at + bare.length } : undefined;
}

function* findParameters(text: string, statements: readonly Statement[]): Iterable<Span> {
  const reader = new ValueReader(text);
  let [nearest, readUpTo] = [0, 0];
  for (const label of findMatches(PARAMETERS, text)) {
    while ((statements[nearest]?.end ?? text.length) + NEAR < label.index) nearest++;
    const isNear = (statements[nearest]?.start ?? Number.POSITIVE_INFINITY) - NEAR <= label.index;
    if (!isNear || label.index < readUpTo) continue;

    const at = label.index + label[0].length;
    const opening = matchAt(OPENS_LIST, text, at)?.[0];
    const string = opening ? undefined : reader.readString(at);
    // Drizzle, MyBatis and Postgres put no brackets around theirs.
    const isBare = !opening && !string && /^param\w+: $/i.test(label[0]);
    const list = opening ? reader.readList(at + opening.length - 1) : isBare ? readRestOfLine(text, at) : undefined;
    if (string) yield* findDataSpans(text, string);
    if (list) yield* findValueSpans(text, list);
    readUpTo = (string ?? list)?.next ?? at;
  }
}

/** The SQL in a text, in order. A statement runs to the end of its last line. */
function findStatements(text: string): Statement[] {
  const statements: Statement[] = [];
  let [end, searchedUpTo] = [0, 0];
  for (const { 0: opening, index: start, groups: { select, fragment } = {} } of findMatches(OPENING, text)) {
    if (start < (statements.at(-1)?.end ?? 0) || (fragment && fragment !== fragment.toUpperCase())) continue;
    if (select && start < searchedUpTo) continue;
    if (start + opening.length > end) end = findStatementEnd(text, start + opening.length);
    if (select && !FROM.test(text.slice(start, end))) searchedUpTo = end;
    else statements.push({ start, end, isUnquoted: LARAVEL.test(text.slice(Math.max(0, start - 8), start)) });
  }
  return statements;
}

function findStatementEnd(text: string, from: number): number {
  let end = findLineEnd(text, from);
  while (matchAt(GOES_ON, text, end)) end = findLineEnd(text, text.indexOf("\n", end) + 1);
  return end;
}

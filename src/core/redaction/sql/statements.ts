import { findMatches } from "../../patterns/matches.ts";
import type { Span } from "../detector.ts";
import { findLineEnd, matchAt } from "./value-reader.ts";

export interface Statement extends Span {
  /** Laravel writes the values into the statement with no quotes. */
  isUnquoted: boolean;
}

/** Matches at the start of a word, or after an escaped line end such as `\n`. */
export const WORD_START = /(?<![\w.-](?<!\\[nrt]))/.source;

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

/** The SQL in a text, in order. A statement runs to the end of its last line. */
export function findStatements(text: string): Statement[] {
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

/**
 * Every match of a global pattern that never matches nothing.
 * `matchAll` copies the pattern first, which costs more than searching a short text.
 */
export function findMatches(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

/** One pattern that matches what any of these does. It has no flags, and no named groups, whose names must not repeat. */
export function joinPatterns(patterns: readonly RegExp[]): RegExp {
  return new RegExp([...new Set(patterns.map(({ source }) => source.replace(/\(\?<\w+>/g, "(?:")))].join("|"));
}

/** A pattern that matches only this text, to POSIX and to JavaScript alike. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[{|]/g, "\\$&");
}

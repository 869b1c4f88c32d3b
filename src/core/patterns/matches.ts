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

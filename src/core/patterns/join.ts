/** One pattern that matches what any of these does. It has no flags, and no named groups, whose names must not repeat. */
export function joinPatterns(patterns: readonly RegExp[]): RegExp {
  return new RegExp([...new Set(patterns.map(({ source }) => source.replace(/\(\?<\w+>/g, "(?:")))].join("|"));
}

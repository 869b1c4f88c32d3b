/**
 * One pattern that matches wherever any of several does. Most lines match none, and one test
 * of this costs far less than a test of each.
 */
export function anyOf(patterns: readonly RegExp[]): RegExp {
  // Two branches may not name the same group.
  const unnamed = patterns.map(({ source }) => source.replace(/(?<!\\)\(\?<\w+>/g, "(?:"));
  // With the anchor outside, a line is tried once, not again from each of its characters.
  const anchored = unnamed.filter(isAnchored).map((source) => source.slice(1));
  const branches = [
    ...(anchored.length > 0 ? [`^(?:${anchored.join("|")})`] : []),
    ...unnamed.filter((source) => !isAnchored(source)),
  ];
  return new RegExp(branches.join("|"));
}

/** Starts with `^`, and has no branch at its top level that does not. */
export function isAnchored(source: string): boolean {
  let depth = 0;
  for (const [token] of source.matchAll(/\\.|\[(?:\\.|[^\]\\])*\]|[()|]/g)) {
    if (token === "|" && depth === 0) return false;
    depth += Number(token === "(") - Number(token === ")");
  }
  return source.startsWith("^");
}

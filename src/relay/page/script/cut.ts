const WORD = /[\w+/=.:%-]/;
const LONGEST_WORD = 200;

/** Not in the middle of a word, since half a credential has no shape that redaction knows. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  let end = limit;
  while (end > limit - LONGEST_WORD && WORD.test(text.charAt(end - 1))) end--;
  return `${text.slice(0, end)}…`;
}

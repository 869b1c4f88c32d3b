const WORD = /[\w+/=.:%-]/;
const LONGEST_WORD = 200;

/** Shortens text at a word boundary, since redaction cannot recognise half a credential. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  let end = limit;
  while (end > limit - LONGEST_WORD && WORD.test(text.charAt(end - 1))) end--;
  return `${text.slice(0, end)}…`;
}

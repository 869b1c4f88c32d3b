const COUNT_LINE =
  /^(?:\[plugin:[\w:@/-]+\]|.{0,40}\[vite\] (?:\(\w+\) )?Pre-transform error:) Transform failed with \d+ errors?:\n\n/gm;

/**
 * Where no stack follows it, Vite 8's opening line would be taken for the whole error, and is the same for every
 * syntax error. What is left has the signature of the report that does have a stack.
 */
export function withoutViteCount(text: string): string {
  return text.replace(COUNT_LINE, "");
}

const TERMINAL_ESCAPE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: terminal escapes are what this removes
  /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78])/g;
const LINE_END = /\r{1,2}\n|[\r\u2028\u2029]/g;
const PLAIN_ASCII = /^[\t\n -~]*$/;

/**
 * Leaves only what a reader can see, with `\n` line ends. Invisible characters can hide instructions
 * from the person who reviews a text, and Postgres refuses NUL and lone surrogates.
 */
export function printable(text: string): string {
  if (PLAIN_ASCII.test(text)) return text;
  // Not a module constant, since compiling it loads Unicode tables, which slows start-up.
  const invisible = /[^\P{Cc}\t\n]|[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;
  return text.replace(TERMINAL_ESCAPE, "").toWellFormed().replace(LINE_END, "\n").replace(invisible, "");
}

/** For text that must match a file: it keeps CRLF, and a byte order mark where a diff shows a file's first line. */
export function printableAsSaved(text: string): string {
  const parts = text.split(/(\r(?=\n)|(?<=^@@ -1(?:,\d+)? \+\d+(?:,\d+)? @@\n[-+ ]|^\+)\ufeff)/m);
  return parts.map((part, index) => (index % 2 === 1 ? part : printable(part))).join("");
}

/** One line, with invisible characters escaped as in `\u{200b}`, since one may be the bug or hide something. */
export function escapeInvisible(text: string): string {
  return text.replace(/[^ -~]/gu, (char) =>
    printable(char) === char && !/\s/.test(char) ? char : `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );
}

/** At most `limit` characters, ending in an ellipsis when something was dropped. */
export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Changes only what Postgres refuses: a NUL, and half of a surrogate pair. */
export function wellFormed(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\ufffd");
}

/** Quotes a word so that a POSIX shell takes it literally. */
export function singleQuote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** The same, without quotes where it needs none, for a command that a person will read. */
export function shellWord(word: string): string {
  return /^[\p{L}\d_@%+=:,./-]+$/u.test(word) ? word : singleQuote(word);
}

/** A file's path as an argument, which must not pass for a flag. */
export function shellPath(path: string): string {
  return shellWord(path.startsWith("-") ? `./${path}` : path);
}

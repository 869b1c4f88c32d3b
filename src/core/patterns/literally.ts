/** A pattern that matches only this text, to POSIX and to JavaScript alike. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[{|]/g, "\\$&");
}

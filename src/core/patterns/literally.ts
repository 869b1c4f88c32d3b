/** A pattern that matches only this text, to POSIX and to JavaScript alike. */
export function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[{|]/g, "\\$&");
}

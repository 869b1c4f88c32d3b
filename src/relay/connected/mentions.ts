import type { FileChange } from "../../core/fixes/substance.ts";
import { literally } from "../../core/patterns/literally.ts";

/** The lines that only one side has. A comma that a new neighbour brings does not change a line. */
export function listChangedLines({ before = "", after = "" }: FileChange): string {
  const split = (text: string): Set<string> => new Set(text.split("\n").map((line) => line.trim().replace(/,$/, "")));
  const [was, is] = [split(before), split(after)];
  return [...was, ...is].filter((line) => was.has(line) !== is.has(line)).join("\n");
}

/** As a whole word. Package managers ignore case, and take `-` for `_`. */
export function mentionsAny(text: string, words: string[]): boolean {
  const plain = (spelling: string): string => spelling.replaceAll("_", "-");
  const choices = words.filter(Boolean).map((word) => literally(plain(word)));
  return choices.length > 0 && new RegExp(`(?<!\\w-?)(?:${choices.join("|")})(?!-?\\w)`, "i").test(plain(text));
}

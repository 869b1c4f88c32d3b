import { recognise } from "../errors/recognise.ts";
import { wordsOf } from "../journal/words.ts";

const MAX_WORDS = 16;
/** With this many other words, a number is likelier a port or a line that differs each time than the point. */
const WORDS_WITHOUT_NUMBERS = 3;

/** A search box turns a trace's line ends into spaces. These were before a frame, or before Python's last line. */
const LOST_LINE_END = / (?= {2,}\S)(?<! {2})| (?=at \S[^:]{0,300}:\d)(?<! {2})/g;
const PYTHONS_LAST_LINE = /^(Traceback .*) (?=[\w.]+(?:Error|Exception)\b:)/s;

/** What to look for among headlines and files, given a few words, a message or a whole trace. */
export function searchWordsOf(text: string): string[] {
  const lines = text.replace(LOST_LINE_END, "\n").replace(PYTHONS_LAST_LINE, "$1\n");
  const { hasError, errors } = recognise(lines);
  const words = wordsOf(hasError ? errors[0].headline : text);
  const named = words.filter((word) => !/^\d+$/.test(word));
  return (named.length >= WORDS_WITHOUT_NUMBERS ? named : words).slice(0, MAX_WORDS);
}

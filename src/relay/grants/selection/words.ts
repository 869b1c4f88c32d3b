import { shorten } from "../../../core/text/printable.ts";
import { quoted } from "../command-line.ts";

/** pytest reads more arguments from `@file`, and mocha parses values a second time, without their quotes. */
const OPTION_LIKE = /^[\s\-@']/;
/** pnpm 8 and npm 6 give arguments to a shell between double quotes. A `$` that ends a pattern means nothing there. */
const SHELL_ACTIVE = /["`\p{Cc}]|\$(?![|)]|$)|\\$|%\w+%/u;

/** Why a value or an operand might not reach a test runner as the text that it is. */
export function objectionToText(text: string): string | undefined {
  if (text === "") return "is empty";
  if (OPTION_LIKE.test(text)) return "could be read as an option";
  return SHELL_ACTIVE.test(text) ? 'holds a character that a shell would act on, such as $, ` or "' : undefined;
}

export function explain(word: string, problem: string): string {
  return `${quoted(shorten(word, 100))}, which ${problem}`;
}

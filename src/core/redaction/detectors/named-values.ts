import { findMatches } from "../../patterns.ts";
import { REDACTED, type Span } from "../detector.ts";
import { findNameStart, rateSecrecy, type Secrecy } from "../secret-names.ts";
import { isSecretValue } from "../secret-values.ts";

/** A name and what gives it a value, in JSON, YAML, XML, a query, an environment or code, perhaps escaped. */
const NAME_AND_OPERATOR =
  /(?:(?<![\w\\-])|(?<=\\[nrt]))(?<name>[\w-]{2,64})(?:\\{0,3}["']\]?)?(?:: ?(?:str|string|String)(?= =))?(?<operator>[ \t]{0,24}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,24}|>(?=[^\s<>]{1,256}<\/))/y;
/** Searching for these is far quicker than looking at every name. */
const HINT = /pass|pw|secret|token|key|auth|cred|jwt|pat(?!h)|session|salt/gi;

const OPENING_QUOTE = /^[bru]?(?<quote>\\{0,3}["'`])/;
const END_OF_BARE_VALUE = /[\s"'`,;)}\\]|&[\w.-]{1,64}=|<\/|$/g;
/** A variable or a flag in a shell is not code, so its value can hold any punctuation. */
const SHELL_SETTING = /^(?:[A-Z\d_]+|--.+)=$/;
const END_OF_SHELL_VALUE = /[,;)}]{0,4}(?:[\s"'`\\]|$)|[,;&][\w.-]{1,64}=/g;
const AFTER_A_STRING = /^(?:\s|[,;)\]}+.][\s;),]|[)\]]$)/;

const CONTEXT = 24;

interface Value extends Span {
  quoted: boolean;
}

/** Values given to names such as `password`, `apiKey` or `AWS_SECRET_ACCESS_KEY`. */
export function* namedValues(text: string): Iterable<Span> {
  let readUpTo = 0;
  // A log repeats the same few names.
  const secrecies = new Map<string, Secrecy | undefined>();
  for (const hint of findMatches(HINT, text)) {
    if (hint.index < readUpTo) continue;
    NAME_AND_OPERATOR.lastIndex = findNameStart(text, hint.index);
    const match = NAME_AND_OPERATOR.exec(text);
    if (!match) continue;

    const { name = "", operator = "" } = match.groups ?? {};
    if (!secrecies.has(name)) secrecies.set(name, rateSecrecy(name));
    const secrecy = secrecies.get(name);
    if (!secrecy) continue;
    const bareEnd = SHELL_SETTING.test(name + operator) ? END_OF_SHELL_VALUE : END_OF_BARE_VALUE;
    const { start, end, quoted } = readValue(text, match.index + match[0].length, bareEnd);
    if (start === end || (end - start === REDACTED.length && text.startsWith(REDACTED, start))) continue;

    const above = text.slice(Math.max(0, match.index - CONTEXT), match.index);
    const before = above.slice(above.lastIndexOf("\n") + 1);
    const [after = ""] = text.slice(end, end + CONTEXT).split(/[\r\n]/, 1);
    const value = text.slice(start, end);
    const isSecret = isSecretValue({ name, secrecy, operator, value, quoted, before, after });
    if (isSecret) yield { start, end };
    if (isSecret || !quoted) readUpTo = end;
  }
}

function readValue(text: string, at: number, bareEnd: RegExp): Value {
  const opening = OPENING_QUOTE.exec(text.slice(at, at + 5));
  if (!opening) return { start: at, end: searchFrom(text, at, bareEnd), quoted: false };
  const start = at + opening[0].length;
  // In `"token=" + token` the quote closes a string, and opens none.
  if (AFTER_A_STRING.test(text.slice(start, start + 2))) return { start, end: start, quoted: true };
  return { start, end: findClosingQuote(text, start, opening.groups?.quote ?? ""), quoted: true };
}

function searchFrom(text: string, start: number, pattern: RegExp): number {
  pattern.lastIndex = start;
  return pattern.exec(text)?.index ?? start;
}

/** The end of the line stands in for a quote that was cut off. */
function findClosingQuote(text: string, start: number, quote: string): number {
  let end = start;
  while (end < text.length && !"\r\n".includes(text.charAt(end))) {
    if (text.startsWith(quote, end) && text.charAt(end - 1) !== "\\") break;
    end++;
  }
  return end;
}

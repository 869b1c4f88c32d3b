import { type Detector, matching, onlyWith, type Span } from "../detector.ts";
import { looksRandom } from "../randomness.ts";

const SECRET_WORDS = ["password", "secret", "token", "key"];

const SQL =
  /\b(?:PASSWORD|(?:with|WITH|encrypted) password|IDENTIFIED (?:WITH \w{1,40} )?BY|identified by) '(?<secret>[^'\r\n]{1,256})/g;

/** The name and the value as two fields, as in .NET's settings and a container's environment. */
const NAME_THEN_VALUE =
  /(?:password|secret|token|api_?key|access_key)"?(?:,?\s{1,40}|,)"?value"?(?:=|: ?)"?(?<secret>[^\s"',;(){}]{6,256})(?="|\r?$)/gim;

/** ODBC quotes with braces, which elsewhere mark a template. */
const ODBC = /;(?:pwd|password)=\{(?<secret>[^\s{}]{10,128})(?=\}(?:;|$))/gim;
/** An AWS secret has no shape of its own, but follows its id in a pair or a row. */
const AFTER_AWS_ID = /A[KS]IA[A-Z\d]{16}["']?[:,;\s] {0,4}["']?(?<secret>[A-Za-z\d+/]{39,40})(?![\w+/])/g;

export const phrases: Detector = onlyWith(
  [...SECRET_WORDS, "identified", "pwd", "akia", "asia"],
  matching(SQL, NAME_THEN_VALUE, ODBC, AFTER_AWS_ID),
);

const inProse = onlyWith(
  SECRET_WORDS,
  matching(
    /\b(?:password|secret|token|(?:api|access) key)(?: (?:is|was|provided|given|used))?:? ["']?(?<secret>[\w+/-]{16,}={0,2})/gi,
  ),
);
/** Ids, which a sentence about a token is as likely to quote as the token. */
const HASH_OR_UUID = /^[a-f\d-]+$/i;

/** "Invalid token Zx81…": a sentence gives no syntax to go by, so the value has to look generated. */
export function* sentences(text: string): Iterable<Span> {
  for (const span of inProse(text)) {
    const value = text.slice(span.start, span.end);
    const isKey = /key[^\n]{1,12}$/i.test(text.slice(Math.max(0, span.start - 16), span.start));
    if (HASH_OR_UUID.test(value) ? isKey : looksRandom(value)) yield span;
  }
}

import { type Detector, detectByPatterns, filterValues, requireKeyword } from "../detector.ts";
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
/** Some APIs call their key this. Elsewhere an application's id is a name, a number or a UUID. */
const APP_ID = /app[_-]?id[\\"']{0,4} ?(?:=>|[:=]) ?[\\"']{0,4}(?<secret>[a-f\d]{20,})(?![\w-])/gi;

export const phrases: Detector = requireKeyword(
  [...SECRET_WORDS, "identified", "pwd", "akia", "asia", "appid", "app_id", "app-id"],
  detectByPatterns(SQL, NAME_THEN_VALUE, ODBC, AFTER_AWS_ID, APP_ID),
);

const IN_PROSE =
  /(?:password|secret|token|(?:api|access) key)(?: (?:is|was|provided|given|used))?:? [(<["'`]?(?<secret>[\w+/-]{16,}={0,2})/gi;
const HEX_OR_UUID = /^(?=.*\d)[a-f\d-]+$/i;

/** "Invalid token Zx81…": a sentence gives no syntax to go by, so the value has to look generated. */
export const sentences: Detector = requireKeyword(
  SECRET_WORDS,
  filterValues(detectByPatterns(IN_PROSE), (value) => HEX_OR_UUID.test(value) || looksRandom(value)),
);

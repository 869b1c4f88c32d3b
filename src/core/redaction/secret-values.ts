import { isPlaceholder } from "./detector.ts";
import { looksRandom } from "./randomness.ts";
import type { Secrecy } from "./secret-names.ts";

interface Assignment {
  name: string;
  secrecy: Secrecy;
  /** With its spaces: `=` is a setting, while ` = ` is usually code. */
  operator: string;
  value: string;
  quoted: boolean;
  /** A little of the same line on each side. */
  before: string;
  after: string;
}

const KEYWORD =
  /^(?:true|false|yes|no|on|off|null|nil|none|undefined|required|optional|missing|empty|unset|str|string|text|bytes|int|number|bool|boolean|any|unknown|never|void|object|await|new|this|self)$/i;
const ENVIRONMENT_NAME = /^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$/;
const PATH = /^(?:[~.]{0,2}\/(?:[a-z.]+|Users)\/|\.{1,2}\/|[A-Z]:\\|https?:\/\/)/;
const SPEAKS_OF_SECRETS = /pass(?:word|wd|phrase)|secret|token|key|credential/i;
const EXPRESSION = /^[!&*@$:]{0,2}[A-Za-z_]\w*(?:[?!]?\.[A-Za-z_#]|[([<]|::|->)|^[({[<\\/]|^[^A-Za-z\d]*$/;
const MEMBER = /^[a-z_]{3,}\.|\($/;
const IDENTIFIER = /^[!&*@$:]{0,2}[A-Za-z_]\w*[?!:]?$/;
const NUMBERED_WORD = /(?:base|utf|int)(?:8|16|32|64)|sha(?:1|256|512)|md5|oauth2|(?<=password|secret|token|key)\d$/gi;
const TOKEN_CHARACTERS = /^[\w+/=.~:%|!@#$-]{8,}$/;
/** `db-credentials`, `tls-cert-2024`, `v1.2.3`, `auth.test.ts:12`: what people call things. */
const WORDS = /^(?:[a-z]+\d{0,2}|\d+)(?:[-_./:]{1,3}(?:[A-Za-z][a-z]*\d{0,2}|\d+))+[.:]?$/;
const UUID = /^[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}$/i;
const START_OF_SETTING = /^[\s\d|>-]*$/;

/** Whether a value given to a credential's name is the credential itself, and not code or prose about one. */
export function isSecretValue(assignment: Assignment): boolean {
  const { name, value, secrecy, quoted, after } = assignment;
  if (isPlaceholder(value) || KEYWORD.test(value) || PATH.test(value)) return false;
  if (ENVIRONMENT_NAME.test(value) && !looksRandom(value)) return false;
  if (secrecy === "unlikely")
    return value.length >= 20 && looksRandom(value) && isMixedCase(value) && !/[\s:.]/.test(value);
  // Logs name a session by a UUID far more often than they leak one.
  if (UUID.test(value) && /session[-_]id$|sessionId$/.test(name)) return false;
  if (!quoted && WORDS.test(value) && /^ (?:not|is|was|does) /.test(after)) return false;
  if (secrecy === "possible" && !looksGenerated(value)) return false;
  return quoted ? !isLabel(assignment) : isLiteral(assignment);
}

/** Whether a value that is not assigned to a name looks generated: unlike a word, a name, a path or a version. */
export function isGeneratedSecret(value: string): boolean {
  if (/^[a-z]*$/.test(value) || isPlaceholder(value) || PATH.test(value) || (WORDS.test(value) && !UUID.test(value)))
    return false;
  if (looksRandom(value) || isOddlyCased(value)) return true;
  return /[A-Za-z]/.test(value) && hasOwnDigits(value) && !ENVIRONMENT_NAME.test(value);
}

function looksGenerated(value: string): boolean {
  return TOKEN_CHARACTERS.test(value) && (hasOwnDigits(value) || looksRandom(value));
}

/** Letters alone can be generated too. Then they lack the vowels that a name's words have. */
function isOddlyCased(value: string): boolean {
  return (
    /^[A-Za-z]{12,}$/.test(value) && isMixedCase(value) && value.replace(/[^aeiou]/gi, "").length < value.length / 5
  );
}

function isMixedCase(value: string): boolean {
  return /[a-z]/.test(value) && /[A-Z]/.test(value);
}

function hasOwnDigits(value: string): boolean {
  return /\d/.test(value.replace(NUMBERED_WORD, ""));
}

/** `password: "Password is required"`, `ACCESS_TOKEN = "access_token"`, `shown ? "password" : "text"`. */
function isLabel({ name, value, before }: Assignment): boolean {
  const letters = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, "");
  const isSentence = /^[A-Z][a-z]+ /.test(value) && SPEAKS_OF_SECRETS.test(value);
  return isSentence || letters(value) === letters(name) || /\? ["']$/.test(before);
}

function isLiteral({ name, operator, value, before, after }: Assignment): boolean {
  const isSetting = operator === "=";
  const isConstant = name === name.toUpperCase();
  const endsAsCode = operator.endsWith(" ") && /^[,;)]/.test(after);
  if (EXPRESSION.test(value)) return !endsAsCode && !MEMBER.test(value) && isGeneratedDespitePunctuation(value);
  // A segment of an ARN or a cache key, as in `arn:…:secret:name`.
  if (operator === ":" && before.endsWith(":")) return false;
  if (!IDENTIFIER.test(value)) return isSetting || value.length >= 6;
  if (!endsAsCode && (hasOwnDigits(value) || isOddlyCased(value))) return true;
  if (looksRandom(value) && (value.length >= (endsAsCode ? 16 : 12) || hasOwnDigits(value))) return true;

  // A plain word is a password in a shell, a URL or a config file, and a variable or a type in code.
  if (isSetting && (isConstant || name.startsWith("-") || /[?&;]$/.test(before))) return true;
  if (SPEAKS_OF_SECRETS.test(value) && !isConstant) return false;
  if (isSetting) return !/^[,)]/.test(after);
  return operator === ": " && after === "" && /^[a-z]+$/.test(value) && START_OF_SETTING.test(before);
}

/** Generated passwords and base64 can hold a dot, a bracket or a leading slash. */
function isGeneratedDespitePunctuation(value: string): boolean {
  return value.split(/[^A-Za-z\d]/).some((run) => looksRandom(run) && (hasOwnDigits(run) || run.length >= 16));
}

import { type Detector, REDACTED, type Span } from "./detector.ts";
import { cardNumbers } from "./detectors/card-numbers.ts";
import { commandLines } from "./detectors/command-lines.ts";
import { emailAddresses, isNonPersonalAddress } from "./detectors/email-addresses.ts";
import { cookies, httpAuthorization } from "./detectors/http.ts";
import { logins } from "./detectors/logins.ts";
import { namedValues } from "./detectors/named-values.ts";
import { nationalIds } from "./detectors/national-ids.ts";
import { neighbours } from "./detectors/neighbours.ts";
import { passwordHashes } from "./detectors/password-hashes.ts";
import { phrases, sentences } from "./detectors/phrases.ts";
import { privateKeys } from "./detectors/private-keys.ts";
import { urls } from "./detectors/urls.ts";
import { vendorTokens } from "./detectors/vendor-tokens.ts";
import { withPercentDecoding } from "./percent-encoding.ts";
import { rowsInMessages } from "./sql/messages.ts";
import { valuesInStatements } from "./sql/values.ts";

const CREDENTIALS: readonly Detector[] = [
  vendorTokens,
  privateKeys,
  passwordHashes,
  urls,
  httpAuthorization,
  cookies,
  commandLines,
  namedValues,
  neighbours,
  logins,
  phrases,
  sentences,
];
const IN_OUTPUT = [...CREDENTIALS, emailAddresses, cardNumbers, nationalIds, valuesInStatements, rowsInMessages];
const IN_CODE = [
  ...CREDENTIALS,
  except(emailAddresses, isNonPersonalAddress),
  except(cardNumbers, isMadeUpNumber),
  except(nationalIds, isMadeUpNumber),
];

export type Redactor = (text: string) => string;

const MAX_PASSES = 8;

// The three functions below keep line numbers, and running one twice changes nothing more.

/** For what a program printed, and prose about it: replaces credentials, personal data and a database's values. */
export function redact(text: string): string {
  return replaceAll(text, IN_OUTPUT);
}

/** For source, diffs and commands, which must still work: SQL and a test's made-up data stay. */
export function redactCode(text: string): string {
  return replaceAll(text, IN_CODE);
}

/** For a member's or a project's name, and for a program's values, which are shown to the caller and never stored. */
export function redactCredentials(text: string): string {
  return replaceAll(text, CREDENTIALS);
}

function replaceAll(text: string, detectors: readonly Detector[]): string {
  const detect = withPercentDecoding((each) => detectors.flatMap((detector) => [...detector(each)]));
  // Removing one value can uncover the edge of another that was glued to it.
  let current = text;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const next = mask(current, [...detect(current)]);
    if (next === current) break;
    current = next;
  }
  return current;
}

function mask(text: string, spans: Span[]): string {
  let masked = "";
  let done = 0;
  for (const { start, end } of spans.sort((a, b) => a.start - b.start)) {
    if (start >= done) masked += text.slice(done, start) + REDACTED;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

function except(detect: Detector, stays: (text: string, span: Span) => boolean): Detector {
  return (text) => [...detect(text)].filter((span) => !stays(text, span));
}

/** Whether a number is test data: it has few distinct digits, as providers' test cards do, or a run such as 123456. */
function isMadeUpNumber(text: string, { start, end }: Span): boolean {
  const digits = text.slice(start, end).replace(/\D/g, "");
  return new Set(digits).size <= digits.length / 4 || /123456|0{6}/.test(digits);
}

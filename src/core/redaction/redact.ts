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

/** A space or punctuation. Encoders leave letters and digits alone, and a line end must not be added. */
const ESCAPE = /%(?:2[\dA-F]|3[A-F]|40|[57][B-D])/i;
/** Lines with nothing to decode have been searched already, so a run of them becomes one blank line. */
const ESCAPE_OR_PLAIN_LINES = new RegExp(String.raw`${ESCAPE.source}|(?<![^\n])[^%]*(?:\n|$)`, "gi");
/** A URL can be a parameter of a URL that is itself a parameter. */
const MAX_LEVELS = 3;

/** The characters after `at` in the decoded text stand `shift` further on in the text as written. */
interface Shift {
  at: number;
  shift: number;
}

/** Also finds what shows only once the text is percent-decoded, and gives its place in the text as written. */
function withPercentDecoding(detect: Detector, levels = MAX_LEVELS): Detector {
  return function* (text): Iterable<Span> {
    yield* detect(text);
    if (levels === 0 || !ESCAPE.test(text)) return;

    const shifts: Shift[] = [];
    const decoded = text.replace(ESCAPE_OR_PLAIN_LINES, (written: string, at: number) => {
      const shift = shifts.at(-1)?.shift ?? 0;
      shifts.push({ at: at - shift, shift: shift + written.length - 1 });
      return written.startsWith("%") ? decodeURIComponent(written) : "\n";
    });
    for (const { start, end } of withPercentDecoding(detect, levels - 1)(decoded))
      yield { start: toEncodedPosition(shifts, start), end: toEncodedPosition(shifts, end) };
  };
}

function toEncodedPosition(shifts: readonly Shift[], position: number): number {
  let [low, high] = [0, shifts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((shifts[middle]?.at ?? position) < position) low = middle + 1;
    else high = middle;
  }
  return position + (shifts[low - 1]?.shift ?? 0);
}

import { detectByPatterns, filterValues, requireKeyword, type Span } from "../detector.ts";

/** Not part of a longer number, a decimal or a name. */
const NUMBER =
  /(?<![\w](?<!\\[nrt])|\d[.-])(?<secret>[2-6]\d{3}(?:\d{10,12}|(?<gap>[ -])(?:\d{6}\k<gap>\d{4,5}|\d{4}\k<gap>\d{4}\k<gap>\d{4})))(?!\w|[.-]\d)/g;
/**
 * Visa, Mastercard, Discover, JCB, UnionPay and Mir; American Express; Diners Club. The rare cards of other lengths
 * need a label, since one id in ten passes Luhn's check.
 */
const ISSUED = /^(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[0689]\d{12})$/;

const byShape = filterValues(detectByPatterns(NUMBER), (number) => {
  const digits = number.replace(/\D/g, "");
  return ISSUED.test(digits) && passesLuhn(digits);
});

/** Labelled numbers skip Luhn's check, because an error often quotes a mistyped number. */
const byLabel = requireKeyword(
  ["card", "cc", "pan", "cvv", "cvc"],
  detectByPatterns(
    /(?:card|(?<![a-z])(?:cc|pan))(?:[ _-]?(?:number|num|no))?(?: is)?[\\"'\]:=># ]{1,8}(?<secret>\d(?:[ -]?\d){12,18})(?!\w)/gi,
    /(?<![a-z])cv[vc]2?[\\"'\]:=> ]{1,8}(?<secret>\d{3,4})(?![\w.])/gi,
  ),
);

export function* cardNumbers(text: string): Iterable<Span> {
  if (/\d{4}[ -]?\d{4}/.test(text)) yield* byShape(text);
  yield* byLabel(text);
}

function passesLuhn(digits: string): boolean {
  const terms = [...digits].reverse().map((digit, index) => Number(digit) * (1 + (index % 2)));
  return terms.reduce((sum, term) => sum + (term > 9 ? term - 9 : term), 0) % 10 === 0;
}

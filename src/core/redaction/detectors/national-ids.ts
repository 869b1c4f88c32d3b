import { findMatches } from "../../patterns.ts";
import { detectByPatterns, filterValues, type Span } from "../detector.ts";

interface Kind {
  shape: RegExp;
  /** Takes the letters and digits alone. A shape that nothing else has needs no check. */
  isValid?: (id: string) => boolean;
}

const KINDS: Record<string, Kind> = {
  usSocialSecurity: { shape: /(?!000|666)\d{3}-(?!00)\d\d-(?!0000)\d{4}/ },
  ukNationalInsurance: { shape: /[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z](?:\d{6}| \d\d \d\d \d\d )[A-D]/ },
  italianFiscalCode: { shape: /[A-Z]{6}\d\d[A-EHLMPR-T]\d\d[A-Z]\d{3}[A-Z]/ },
  brazilianCpf: { shape: /\d{3}\.\d{3}\.\d{3}-\d\d/ },
  spanishDni: {
    shape: /[XYZ\d]\d{7}[A-Z]/,
    isValid: (id) => {
      const number = id.slice(0, -1).replace(/[XYZ]/, (letter) => String("XYZ".indexOf(letter)));
      return id.endsWith("TRWAGMYFPDXBNJZSQVHLCKE".charAt(Number(number) % 23));
    },
  },
  chineseResident: {
    shape: /[1-8]\d{5}(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d{4}[\dX]/,
    // ISO 7064, MOD 11-2.
    isValid: (id) => [...id].reduce((rest, char) => (2 * rest + (char === "X" ? 10 : Number(char))) % 11, 0) === 1,
  },
  iban: {
    shape: /[A-Z]{2}\d\d(?:[A-Z\d]{11,27}|(?: [A-Z\d]{4}){2}(?: (?=[A-Z]{0,3}\d)[A-Z\d]{1,4}){1,5})/,
    // ISO 7064, MOD 97-10. One hash in a hundred would pass it.
    isValid: (id) =>
      !/^[A-F\d]{24,}$/.test(id) &&
      BigInt((id.slice(4) + id.slice(0, 4)).replace(/[A-Z]/g, (letter) => String(Number.parseInt(letter, 36)))) %
        97n ===
        1n,
  },
};

const byShape = Object.values(KINDS).map(({ shape, isValid }) =>
  filterValues(
    detectByPatterns(new RegExp(String.raw`(?<![\w-](?<!\\[nrt])|\d\.)(?<secret>${shape.source})(?!\w|[.-]\d)`, "g")),
    (id) => isValid?.(id.replaceAll(" ", "")) ?? true,
  ),
);
/** Each shape holds one of these, and most traces hold none. */
const DIGITS = /\d{6}|\d{3}-\d\d|\d\d \d\d|\d\d[A-Z]\d{3}|[A-Z]\d\d [A-Z\d]{4}/;

const LABEL =
  /ssn|social.?(?:security|insurance)|nino|ni(?=.?n)|national.?(?:id(?:entity)?|insurance)|tax(?:payer)?.?id|i?tin|sin|passport|driver'?s?.?licen[cs]e|nhs|aadhaa?r|cpf|curp|dni|ni[efr]|bsn|pesel|personnummer|nric|steuer.?id|iban/gi;
/** A label's first letter with the one before it, unless they part two words in camel case. */
const INSIDE_WORD = /^(?:[a-z]{2}|[A-Z][A-Za-z])$/;
/** The rest of the label, then groups that each hold a digit, with the letters that some countries put around them. */
const AFTER_LABEL =
  /(?:[ _-]?(?:number|num|no|id))?(?: is)?[\\"'\]:=># ]{1,8}(?<id>(?:[A-Z]{2} )?[A-Z]{0,6}\d[A-Z\d]{0,32}(?:[ .-][A-Z]{0,4}\d[A-Z\d]{0,12}){0,7}(?: [A-D]\b)?)(?!\w)/iy;
const MIN_DIGITS = 6;
const DECIMAL_OR_DATE = /^\d+\.\d+(?:e-?\d+)?$|^\d{4}-\d\d-\d\d(?!\d)/;

/** Numbers that name a person or their bank account. */
export function* nationalIds(text: string): Iterable<Span> {
  if (!DIGITS.test(text)) return;
  for (const detect of byShape) yield* detect(text);
  yield* byLabel(text);
}

function* byLabel(text: string): Iterable<Span> {
  for (const label of findMatches(LABEL, text)) {
    if (INSIDE_WORD.test(text.charAt(label.index - 1) + text.charAt(label.index))) continue;
    AFTER_LABEL.lastIndex = label.index + label[0].length;
    const id = AFTER_LABEL.exec(text)?.groups?.id ?? "";
    if (id.replace(/\D/g, "").length >= MIN_DIGITS && !DECIMAL_OR_DATE.test(id))
      yield { start: AFTER_LABEL.lastIndex - id.length, end: AFTER_LABEL.lastIndex };
  }
}

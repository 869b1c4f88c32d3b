import { findMatches } from "../../patterns.ts";
import { type Detector, detectByPatterns, type Span } from "../detector.ts";

/** A digit, padding or a capital inside the word: what sets a credential apart from "Bearer authentication". */
const NOT_A_WORD = /(?=[\w.~+/-]{0,64}(?:[\d=]|[a-z][A-Z]{2}|[A-Z][a-z][A-Z]))/.source;
const CREDENTIAL = /(?<secret>[\w.~+/:-]{8,}={0,2})(?![\w=])/.source;

const AFTER_HEADER = new RegExp(
  String.raw`(?:[Aa]uthorization|AUTHORIZATION)[\\"'\]]{0,4} ?(?:=>|[:=,]) ?[[\\"'b]{0,4}[A-Za-z-]{3,16} ${NOT_A_WORD}${CREDENTIAL}`,
  "g",
);
const AFTER_BEARER = new RegExp(String.raw`\b[Bb]earer ${NOT_A_WORD}${CREDENTIAL}`, "g");
const AFTER_BASIC = /\bBasic (?<secret>[A-Za-z\d+/]{8,}={1,2})/g;

export const httpAuthorization: Detector = detectByPatterns(AFTER_HEADER, AFTER_BEARER, AFTER_BASIC);

const COOKIE_HEADER = /cookie[\\"']{0,4} ?[:=][ [\\"']{0,6}(?<pairs>[\w.-]{1,64}=[^\r\n"'`\\]*)/gi;
const COOKIE = /(?<=^|; ?)(?<name>[\w.-]{1,64})=(?<value>[^\s;${}()[\]]{8,})/g;
const ATTRIBUTE = /^(?:domain|path|expires|max-age|samesite)$/i;

/** Any cookie long enough to be a session, whatever its name. */
export function* cookies(text: string): Iterable<Span> {
  for (const header of findMatches(COOKIE_HEADER, text)) {
    const pairs = header.groups?.pairs ?? "";
    const offset = header.index + header[0].length - pairs.length;
    for (const cookie of findMatches(COOKIE, pairs)) {
      const { name = "", value = "" } = cookie.groups ?? {};
      const end = offset + cookie.index + cookie[0].length;
      if (!ATTRIBUTE.test(name)) yield { start: end - value.length, end };
    }
  }
}

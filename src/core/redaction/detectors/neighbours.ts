import { findMatches } from "../../patterns.ts";
import { type Detector, requireKeyword, type Span } from "../detector.ts";
import { findNameStart, rateSecrecy } from "../secret-names.ts";
import { isGeneratedSecret } from "../secret-values.ts";

// Finds a value that stands next to a credential's name with no assignment. To count, it must look generated.

const NAME_ENDS = ["password", "passwd", "pass", "secret", "token", "key"];
const NAME_END = `(?:${NAME_ENDS.join("|")})`;
const QUOTED = String.raw`\\?["'](?<quoted>[^\s"'\\]{8,256})\\?["']`;
const BARE = String.raw`(?<bare>[^\s"'\x60|&;,()\\]{8,256})(?![^\s"'|&;])`;

/** A pair or a call's argument, and a default: `put("password", "…")`, `setPassword("…")`, `PASSWORD || "…"`. */
const IN_CODE = String.raw`(?:\\?["'], ?|\(|["']?[\])]? (?:\|\||\?\?|or) |"\]=>\s{1,40}string\(\d+\) )${QUOTED}`;
/** A column, a directive or a dump: `ENV PASSWORD …`, `| password | … |`, `[password] => …`. */
const IN_TEXT = String.raw`(?:[ \t]{1,24}(?:\| {1,24})?|\] => )${BARE}`;
/** An assignment that was escaped for HTML. */
const ESCAPED = String.raw`&quot;: ?&quot;(?<escaped>[^\s"'&]{8,256})`;

const NEIGHBOUR = new RegExp(`${NAME_END}(?=(?<gap>${IN_CODE}|${IN_TEXT}|${ESCAPED}))`, "gi");

export const neighbours: Detector = requireKeyword(NAME_ENDS, findValuesBesideNames);

function* findValuesBesideNames(text: string): Iterable<Span> {
  for (const match of findMatches(NEIGHBOUR, text)) {
    const { gap = "", quoted, bare, escaped } = match.groups ?? {};
    const value = quoted ?? bare ?? escaped ?? "";
    if (!isGeneratedSecret(value)) continue;

    const nameEnd = match.index + match[0].length;
    const name = text.slice(findNameStart(text, match.index), nameEnd);
    const secrecy = rateSecrecy(name);
    // In a sentence, any word may follow "token" or "secret".
    const isNamed = bare
      ? secrecy === "certain" && !/^secret$/i.test(name)
      : secrecy === "certain" || secrecy === "possible";
    const start = nameEnd + gap.lastIndexOf(value);
    if (isNamed) yield { start, end: start + value.length };
  }
}

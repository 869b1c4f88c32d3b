import type { Span } from "../detector.ts";
import { secrecyOf } from "../secret-names.ts";
import { isGeneratedSecret } from "../secret-values.ts";

// Here nothing assigns the value to the name: it only stands next to it. So the value has to look generated.

const NAME_END = "(?:password|passwd|pass|secret|token|key)";
const QUOTED = String.raw`\\?["'](?<quoted>[^\s"'\\]{8,256})\\?["']`;
const BARE = String.raw`(?<bare>[^\s"'\x60|&;,()\\]{8,256})(?![^\s"'|&;])`;

/** A pair or a call's argument, and a default: `put("password", "…")`, `setPassword("…")`, `PASSWORD || "…"`. */
const IN_CODE = String.raw`(?:\\?["'], ?|\(|["']?[\])]? (?:\|\||\?\?|or) |"\]=>\s{1,40}string\(\d+\) )${QUOTED}`;
/** A column, a directive or a dump: `ENV PASSWORD …`, `| password | … |`, `[password] => …`. */
const IN_TEXT = String.raw`(?:[ \t]{1,24}(?:\| {1,24})?|\] => )${BARE}`;
/** An assignment that was escaped for a URL or for HTML. */
const ESCAPED = String.raw`(?:%3[AD]|%22%3A%22|&quot;: ?&quot;)(?<escaped>(?:(?!%2[26]|&quot;)[^\s"'&]){8,256})`;

const NEIGHBOUR = new RegExp(`${NAME_END}(?=${IN_CODE}|${IN_TEXT}|${ESCAPED})`, "gid");
const NAME_START = /(?:%[\dA-F]{2}|[^\w-]|^)(?!.*%[\dA-F]{2})(?<name>[\w-]*)$/;
const MAX_NAME = 48;

export function* neighbours(text: string): Iterable<Span> {
  for (const match of text.matchAll(NEIGHBOUR)) {
    const nameEnd = match.index + match[0].length;
    const name = NAME_START.exec(text.slice(Math.max(0, nameEnd - MAX_NAME), nameEnd))?.groups?.name ?? "";
    const { quoted, bare, escaped } = match.indices?.groups ?? {};
    const [start, end] = quoted ?? bare ?? escaped ?? [0, 0];
    // In a sentence, any word may follow "token" or "secret".
    const isSure = secrecyOf(name) === "certain" && !(bare && /^secret$/i.test(name));
    if ((isSure || (!bare && secrecyOf(name) === "possible")) && isGeneratedSecret(text.slice(start, end)))
      yield { start, end };
  }
}

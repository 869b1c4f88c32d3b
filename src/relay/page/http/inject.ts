import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import type { Encoding } from "../../../core/text/decode.ts";
import { LOSSLESS_CODECS } from "../../files/saved-text.ts";
import { SCRIPT_PATH } from "../wire.ts";

/** What must stay before the script: anything else there would cost the page its doctype or these tags' attributes. */
const PREAMBLE =
  /^(?:\xef\xbb\xbf|\ufeff|[ \t\r\n\f]+|<!--(?:-?>|.*?--!?>)|<(?:!(?!--)|\?)[^>]*>|<(?:html|head)(?=[\s/>])(?:"[^"]*"|'[^']*'|[^"'>])*>)/is;
const UNFINISHED_PREAMBLE = /^(?:\xef\xbb?$|<[!?]|<(?:html|head)[\s/]|<(?:h|ht|htm|html|he|hea|head)?$)/i;
const META = /<meta\s[^<>]*>/gi;
const UNFINISHED_META = /<(?:m|me|met|meta|meta\s[^<>]*)?$/i;
const MAX_HELD_CHARS = 64 * 1024;

interface Injection {
  /** A CSP source for Dejabug's own paths. */
  source: string;
  nonce: string | undefined;
}

/**
 * Inserts the script at the start of a streamed document, holding back only an unfinished tag. parse5's rewriting
 * stream is no substitute: it holds back text, and drops malformed tags.
 */
export class Injector {
  readonly #injection: Injection;
  #stage: "preamble" | "head" | "body" = "preamble";
  #held = "";

  constructor(injection: Injection) {
    this.#injection = injection;
  }

  push(piece: string, isLast = false): string {
    let text = this.#held + piece;
    let done = "";
    this.#held = "";
    const mayHold = (rest: string): boolean => !isLast && rest.length < MAX_HELD_CHARS;

    if (this.#stage === "preamble") {
      for (let part = PREAMBLE.exec(text); part; part = PREAMBLE.exec(text)) {
        done += part[0];
        text = text.slice(part[0].length);
        // Before any white space, so that the head is as it was once the script has removed itself.
        if (/^<head/i.test(part[0])) return done + this.#tag() + this.push(text, isLast);
      }
      if (!mayHold(text) || (text && !UNFINISHED_PREAMBLE.test(text)))
        return done + this.#tag() + this.push(text, isLast);
      this.#held = text;
      return done;
    }
    if (this.#stage === "body") return text;

    const body = text.search(/<body[\s>]/i);
    const unfinished = body < 0 ? (UNFINISHED_META.exec(text)?.[0] ?? "") : "";
    if (body >= 0) this.#stage = "body";
    else if (mayHold(unfinished)) this.#held = unfinished;
    const head = text.slice(0, body < 0 ? text.length - this.#held.length : body);
    return head.replace(META, (tag) => this.#widenMetaPolicy(tag)) + (body < 0 ? "" : text.slice(body));
  }

  #tag(): string {
    this.#stage = "head";
    const { nonce } = this.#injection;
    return `<script src="${SCRIPT_PATH}"${nonce ? ` nonce="${nonce}"` : ""}></script>`;
  }

  /** A policy in a tag comes too late to stop the script, but would stop its reports. */
  #widenMetaPolicy(tag: string): string {
    if (!/\shttp-equiv\s*=\s*["']?content-security-policy["'\s/>]/i.test(tag)) return tag;
    return tag.replace(/(\scontent\s*=\s*)(["'])(.*?)\2/is, (whole, name: string, _, written: string) => {
      const policy = written.replace(/&(?:#39|#x27|apos);/gi, "'");
      const widened = widenPolicy(policy, this.#injection.source);
      return widened === policy ? whole : `${name}"${widened}"`;
    });
  }
}

/** Bytes pass as they are in any charset: the tag is ASCII, and only UTF-16 spells that differently. */
export async function* injectInto(
  body: AsyncIterable<Buffer>,
  contentType: string,
  injection: Injection,
): AsyncIterable<Buffer> {
  const injector = new Injector(injection);
  let charset: Encoding | undefined;
  let held = Buffer.alloc(0);
  for await (const chunk of body) {
    held = Buffer.concat([held, chunk]);
    if (!charset && held.length < 2) continue;
    charset ??= detectCharset(held, contentType);
    const { decode, encode } = LOSSLESS_CODECS[charset];
    const whole = held.length - (charset === "windows-1252" ? 0 : held.length % 2);
    const text = injector.push(decode(held.subarray(0, whole)));
    held = held.subarray(whole);
    if (text) yield encode(text);
  }
  yield charset ? Buffer.concat([LOSSLESS_CODECS[charset].encode(injector.push("", true)), held]) : held;
}

/** A browser goes by the byte order mark, then the header. All but UTF-16 is handled one byte to a character. */
function detectCharset(start: Buffer, contentType: string): Encoding {
  const label = getBOMEncoding(start) ?? contentType;
  if (/utf-16be/i.test(label)) return "utf-16be";
  return /utf-16/i.test(label) ? "utf-16le" : "windows-1252";
}

const SCRIPT_DIRECTIVES = ["script-src-elem", "script-src", "default-src"];
const CONNECT_DIRECTIVES = ["connect-src", "default-src"];

/**
 * Widens a Content-Security-Policy just enough for reports and, given its nonce, for the script. `source` matches only
 * Dejabug's own paths, so what the policy forbids the page stays forbidden.
 */
export function widenPolicy(policies: string, source: string, nonce?: string): string {
  return policies.replace(/[^,]+/g, (policy) => {
    const reporting = allow(policy, CONNECT_DIRECTIVES, (sources) => (allowsSelf(sources) ? undefined : source));
    if (nonce === undefined) return reporting;
    return allow(reporting, SCRIPT_DIRECTIVES, (sources) => {
      // Only this needs the nonce. Elsewhere, one would switch off 'unsafe-inline'.
      if (/'strict-dynamic'/i.test(sources)) return `'nonce-${nonce}'`;
      return allowsSelf(sources) || sources.includes(source) ? undefined : source;
    });
  });
}

function allowsSelf(sources: string): boolean {
  return /\s(?:'self'|\*)(?:\s|$)/i.test(sources);
}

/** Adds to the first of these directives that the policy has, which is the one that a browser applies. */
function allow(policy: string, names: string[], needed: (directive: string) => string | undefined): string {
  const directives = policy.split(";");
  const spelt = directives.map((directive) => directive.trim().split(/\s/, 1)[0]?.toLowerCase());
  const at = names.map((name) => spelt.indexOf(name)).find((index) => index >= 0) ?? -1;
  const directive = directives[at];
  const addition = directive && needed(directive);
  if (!addition) return policy;
  return directives.with(at, `${directive.replace(/\s'none'/i, "").trimEnd()} ${addition}`).join(";");
}

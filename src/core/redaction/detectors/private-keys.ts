import { findMatches } from "../../patterns.ts";
import type { Span } from "../detector.ts";

const HEADER = /-----BEGIN [A-Z\d ]{0,24}PRIVATE KEY(?: BLOCK)?-----|^Private-Lines: \d+/gm;
const FOOTER = "-----END ";
const FULL_LINE = /(?<!\\)[A-Za-z\d+/]{40,}={0,2}/;
/** The last line is shorter, and is known by its padding or by the footer on the line after it. */
const LAST_LINE =
  /(?<![A-Za-z\d+/\\](?<!\\n))[A-Za-z\d+/]{2,39}(?:={1,2}(?![\w=])|(?=(?:(?:\\+[rn]|[\r\n"'])[\s\S]{0,64}?| )-----END ))/;
const BODY = new RegExp(`${FULL_LINE.source}|${LAST_LINE.source}`, "g");
/** Room for a log prefix, quotes or an encrypted key's own headers between two lines of the body. */
const MAX_GAP = 160;

/** The body of a PEM block, line by line, whether it is whole, cut off, escaped into one line or behind log prefixes. */
export function* privateKeys(text: string): Iterable<Span> {
  const headers = findMatches(HEADER, text);
  for (const [index, header] of headers.entries()) {
    const offset = header.index + header[0].length;
    const block = text.slice(offset, headers[index + 1]?.index);
    const footer = block.indexOf(FOOTER);
    let previousEnd = 0;
    for (const line of findMatches(BODY, block)) {
      const isPastFooter = footer >= 0 && line.index > footer;
      const isStrayWord = previousEnd === 0 && line[0].length < 40;
      if (isPastFooter || line.index - previousEnd > MAX_GAP) break;
      if (isStrayWord) continue;
      previousEnd = line.index + line[0].length;
      yield { start: offset + line.index, end: offset + previousEnd };
    }
  }
}

import { type Detector, REDACTED, type Span } from "./detector.ts";
import { commandLines } from "./detectors/command-lines.ts";
import { cookies, httpAuthorization } from "./detectors/http.ts";
import { logins } from "./detectors/logins.ts";
import { namedValues } from "./detectors/named-values.ts";
import { neighbours } from "./detectors/neighbours.ts";
import { phrases, sentences } from "./detectors/phrases.ts";
import { privateKeys } from "./detectors/private-keys.ts";
import { urls } from "./detectors/urls.ts";
import { vendorTokens } from "./detectors/vendor-tokens.ts";

const DETECTORS: readonly Detector[] = [
  vendorTokens,
  privateKeys,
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

const MAX_PASSES = 8;

/** Replaces credentials and nothing else. Every line stays where it was, and redacting twice changes nothing more. */
export function redact(text: string): string {
  // Removing one credential can uncover the edge of another that was glued to it.
  let current = text;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const next = mask(current, findCredentials(current));
    if (next === current) break;
    current = next;
  }
  return current;
}

function findCredentials(text: string): Span[] {
  return DETECTORS.flatMap((detect) => [...detect(text)]).sort((a, b) => a.start - b.start);
}

function mask(text: string, spans: readonly Span[]): string {
  let masked = "";
  let done = 0;
  for (const { start, end } of spans) {
    if (start >= done) masked += text.slice(done, start) + REDACTED;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

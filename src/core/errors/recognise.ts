import { EXCERPT_LENGTH, findExcerpt } from "./excerpt.ts";
import { redactAndClip } from "./log/clip.ts";
import { readAndShorten, type SignedError } from "./narrow.ts";
import type { RecognisedError, Recognition } from "./recognition.ts";

export { MAX_ERRORS } from "./narrow.ts";
export type { Frame, Location, RecognisedError, Recognition, Thrown } from "./recognition.ts";

/** Finds and signs the errors in any text. Everything is read from `redacted`, so storing that loses nothing. */
export function recognise(text: string): Recognition {
  const { redacted: whole, clipped } = redactAndClip(text);
  const { redacted, hasError, signed } = readAndShorten(whole);
  const [first, ...others] = signed;
  const isAlone = others.length === 0 && redacted.length <= EXCERPT_LENGTH;
  const primary = toError(first, (isAlone ? undefined : extractExcerpt(first)) ?? redacted);
  const rest = others.flatMap((other) => {
    const excerpt = extractExcerpt(other);
    return excerpt === undefined ? [] : toError(other, excerpt);
  });
  return { redacted, clipped, hasError, errors: [primary, ...rest] };
}

function extractExcerpt({ chosen, error }: SignedError): string | undefined {
  return findExcerpt(chosen, chosen.output, error);
}

function toError({ chosen, error }: SignedError, excerpt: string): RecognisedError {
  return { ...error, isFailure: chosen.isFailure, excerpt };
}

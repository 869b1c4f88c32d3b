import { redact } from "../redaction/redact.ts";
import { printable } from "../text/printable.ts";
import { describe } from "./describe.ts";
import { fallback } from "./fallback/fallback.ts";
import type { Finding } from "./formats/format.ts";
import { FORMATS } from "./formats/index.ts";
import { clip, MAX_TEXT_LENGTH } from "./log/clip.ts";
import { cleanLines } from "./log/lines.ts";
import type { RecognisedError, Recognition } from "./recognition.ts";
import { scan } from "./scan.ts";

export type { Frame, Location, RecognisedError, Recognition, SignaturePart, Thrown } from "./recognition.ts";

export const MAX_ERRORS = 20;
/** Signing costs more than finding, and a log can repeat one error thousands of times. */
const MAX_FINDINGS = 100;

/** Finds and signs the errors in any text. Everything is read from `redacted`, so storing that loses nothing. */
export function recognise(text: string): Recognition {
  // Redaction comes first, because a cut could leave half a credential that no rule knows.
  let redacted = redact(printable(text));
  const clipped = redacted.length > MAX_TEXT_LENGTH;
  while (redacted.length > MAX_TEXT_LENGTH) redacted = redact(clip(redacted));

  const lines = cleanLines(redacted);
  const [primary = fallback(lines), ...others] = scan(lines, FORMATS);
  return { redacted, clipped, errors: distinctErrors(primary, others) };
}

function distinctErrors(primary: Finding, others: readonly Finding[]): Recognition["errors"] {
  const errors: [RecognisedError, ...RecognisedError[]] = [describe(primary)];
  for (const finding of others.slice(0, MAX_FINDINGS)) {
    if (errors.length === MAX_ERRORS) break;
    const error = describe(finding);
    if (errors.every(({ signature }) => signature !== error.signature)) errors.push(error);
  }
  return errors;
}

import { describe } from "./describe.ts";
import { description, statedErrors } from "./fallback/fallback.ts";
import type { Finding } from "./formats/format.ts";
import { redactAndClip } from "./log/clip.ts";
import { cleanLines } from "./log/lines.ts";
import type { RecognisedError, Recognition } from "./recognition.ts";
import { scan } from "./scan.ts";

export type { Frame, Location, RecognisedError, Recognition, Thrown } from "./recognition.ts";

export const MAX_ERRORS = 20;
/** Signing costs more than finding, and a log can repeat one error thousands of times. */
const MAX_FINDINGS = 100;

/** Finds and signs the errors in any text. Everything is read from `redacted`, so storing that loses nothing. */
export function recognise(text: string): Recognition {
  const { redacted, clipped } = redactAndClip(text);
  const lines = cleanLines(redacted);
  const findings = findingsIn(lines);
  const [primary = description(lines), ...others] = findings;
  const [first, ...rest] = distinctErrors(primary, others);
  const errors: Recognition["errors"] = [
    { ...first, isFailure: true, excerpt: redacted },
    ...rest.map((error) => ({ ...error, excerpt: redacted })),
  ];
  return { redacted, clipped, hasError: findings.length > 0, errors };
}

function findingsIn(lines: readonly string[]): Finding[] {
  const { findings, unread } = scan(lines);
  if (findings.length === 0) return statedErrors(unread, "any");
  // One tool's warning must not hide the error of a tool that has no format.
  const isWeak = findings[0]?.kind === "symptom" || findings[0]?.kind === "warning";
  return isWeak ? [...statedErrors(unread, "sure"), ...findings] : findings;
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

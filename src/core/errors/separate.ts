import { findCandidates } from "./candidates.ts";
import { describeFinding } from "./describe.ts";
import { findExcerpt, fitLines } from "./excerpt.ts";
import { redactAndClip } from "./log/clip.ts";
import { cleanLines } from "./log/unwrap.ts";
import { MAX_ERRORS } from "./recognise.ts";
import type { RecognisedError } from "./recognition.ts";

const SAYS_ERROR = /error|exception|fatal|panic/i;

interface SeparateError {
  error: Pick<RecognisedError, "signature" | "headline" | "locations">;
  /** Redacted, and as little of the log as is recognised as this same error. */
  text: string;
  /** A compiler, bundler or linter reported it. */
  isBuild: boolean;
  count: number;
}

/**
 * The errors in a running program's log, in order and with counts. Such a log is mostly normal output, so no cause is
 * chosen, and warnings and lines with weak signs are ignored.
 */
export function separateErrors(log: string, maxChars: number): SeparateError[] {
  const lines = cleanLines(redactAndClip(log).redacted);
  const { candidates } = findCandidates(lines);
  const tiers = [
    candidates.filter(({ sign, finding: { kind } }) => !sign && (kind === "test" || kind === "error")),
    candidates.filter(({ sign, passage }) => sign === "label" && SAYS_ERROR.test(lines[passage.at] ?? "")),
    candidates.filter(({ sign, finding }) => !sign && finding.kind === "symptom"),
  ];
  const errors = new Map<string, SeparateError>();
  for (const candidate of tiers.find((tier) => tier.length > 0) ?? []) {
    const { finding, weakness, passage } = candidate;
    const error = describeFinding(finding, weakness);
    const earlier = errors.get(error.signature);
    if (earlier) earlier.count++;
    else if (errors.size === MAX_ERRORS) break;
    else {
      const excerpt = findExcerpt({ ...candidate, output: { lines, ending: "" } }, error);
      const text = fitLines(excerpt ?? lines.slice(passage.at, passage.end).join("\n"), maxChars);
      errors.set(error.signature, { error, text, isBuild: finding.isBuild === true, count: 1 });
    }
  }
  return [...errors.values()];
}

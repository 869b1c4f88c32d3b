import { findCandidates } from "./candidates.ts";
import { describe } from "./describe.ts";
import { findExcerpt, fit } from "./excerpt.ts";
import { redactAndClip } from "./log/clip.ts";
import { cleanLines } from "./log/lines.ts";
import { MAX_ERRORS } from "./recognise.ts";
import type { RecognisedError } from "./recognition.ts";

const SAYS_ERROR = /error|exception|fatal|panic/i;

interface Separated {
  error: Pick<RecognisedError, "signature" | "headline" | "locations">;
  /** Redacted, and as little of the log as is recognised as this same error. */
  text: string;
  /** A compiler, bundler or linter reported it. */
  isBuild: boolean;
  count: number;
}

/**
 * Each error of a running program's log, in order and counted. Such a log is mostly not a failure, so nothing is
 * chosen as its cause, and warnings and the doubtful lines that `recognise` falls back on are passed over.
 */
export function separateErrors(log: string, maxChars: number): Separated[] {
  const lines = cleanLines(redactAndClip(log).redacted);
  const { candidates } = findCandidates(lines);
  const tiers = [
    candidates.filter(({ sign, finding: { kind } }) => !sign && (kind === "test" || kind === "error")),
    candidates.filter(({ sign, passage }) => sign === "label" && SAYS_ERROR.test(lines[passage.at] ?? "")),
    candidates.filter(({ sign, finding }) => !sign && finding.kind === "symptom"),
  ];
  const errors = new Map<string, Separated>();
  for (const candidate of tiers.find((tier) => tier.length > 0) ?? []) {
    const { finding, weakness, passage } = candidate;
    const error = describe(finding, weakness);
    const earlier = errors.get(error.signature);
    if (earlier) earlier.count++;
    else if (errors.size === MAX_ERRORS) break;
    else {
      const excerpt = findExcerpt(candidate, { lines, ending: "" }, error);
      const text = fit(excerpt ?? lines.slice(passage.at, passage.end).join("\n"), maxChars);
      errors.set(error.signature, { error, text, isBuild: finding.isBuild === true, count: 1 });
    }
  }
  return [...errors.values()];
}

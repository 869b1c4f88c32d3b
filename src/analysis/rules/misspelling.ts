import type { Change } from "../../core/fixes/change.ts";
import type { NearName } from "../spelling/spelling.ts";
import { type Explanation, LIKELY, POSSIBLE, toExplanation } from "./rule.ts";

/** Every suggestion of a similar name goes through here. `asSlip` is the explanation to give if it is a typo. */
export function explainNearName(near: NearName, asSlip: Explanation): Explanation {
  const { written, existing, difference } = near;
  if (difference === "slip") return asSlip;
  if (difference === "different") return explainNotWritten(near);
  const cause = `${written} does not exist. It may be a misspelling of ${existing}, or something that was never made.`;
  return lowerConfidence(asSlip, cause);
}

export function explainMisspeltName(near: NearName, place: string, changes: Change[]): Explanation {
  const cause = `${near.written} at ${place} is a misspelling of ${near.existing}.`;
  return explainNearName(near, toExplanation(cause, { text: `Use ${near.existing}.`, changes, confidence: LIKELY }));
}

export function explainNotWritten({ written, existing }: NearName): Explanation {
  const isMissing = /[./]/.test(written) ? "does not exist" : "is not defined";
  const cause = `${written} ${isMissing}, and may not be written yet. ${describeOther(existing)}`;
  const text = `Write ${written}, or find where it is. Use ${existing} only if you have seen that it does what is wanted here.`;
  return { ...toExplanation(cause, { text, confidence: POSSIBLE }), isFallback: true };
}

/** Lowers the confidence in installing a package when a similarly named one exists, since that may be meant. */
export function mentionNearName(found: Explanation, near: NearName | undefined): Explanation {
  if (near?.difference !== "different") return found;
  return lowerConfidence(found, `${found.cause} ${describeOther(near.existing)}`);
}

function describeOther(existing: string): string {
  return `${existing} exists, but that is a different name, and probably a different thing.`;
}

function lowerConfidence({ fixes }: Explanation, cause: string): Explanation {
  return toExplanation(cause, ...fixes.map((fix) => ({ ...fix, confidence: Math.min(fix.confidence, POSSIBLE) })));
}

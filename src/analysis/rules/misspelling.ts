import type { Change } from "../../core/fixes/change.ts";
import type { NearName } from "../spelling/spelling.ts";
import { type Finding, finding, LIKELY, POSSIBLE } from "./rule.ts";

/** Every offer of a near name passes through here. `asSlip` is what to say if it is one. */
export function offerNear(near: NearName, asSlip: Finding): Finding {
  const { written, existing, difference } = near;
  if (difference === "slip") return asSlip;
  if (difference === "different") return notWritten(near);
  return doubted(
    asSlip,
    `${written} does not exist. It may be a misspelling of ${existing}, or something that was never made.`,
  );
}

export function misspelling(near: NearName, place: string, changes: Change[]): Finding {
  const cause = `${near.written} at ${place} is a misspelling of ${near.existing}.`;
  return offerNear(near, finding(cause, { text: `Use ${near.existing}.`, changes, confidence: LIKELY }));
}

export function notWritten({ written, existing }: NearName): Finding {
  const isMissing = /[./]/.test(written) ? "does not exist" : "is not defined";
  const cause = `${written} ${isMissing}, and may not be written yet. ${describeOther(existing)}`;
  const text = `Write ${written}, or find where it is. Use ${existing} only if you have seen that it does what is wanted here.`;
  return { ...finding(cause, { text, confidence: POSSIBLE }), isFallback: true };
}

/** A package beside one with a near name is not installed without a look, since the other may be meant after all. */
export function besideOther(found: Finding, near: NearName | undefined): Finding {
  return near?.difference === "different" ? doubted(found, `${found.cause} ${describeOther(near.existing)}`) : found;
}

function describeOther(existing: string): string {
  return `${existing} exists, but that is a different name, and probably a different thing.`;
}

function doubted({ fixes }: Finding, cause: string): Finding {
  return finding(cause, ...fixes.map((fix) => ({ ...fix, confidence: Math.min(fix.confidence, POSSIBLE) })));
}

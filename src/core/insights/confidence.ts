import * as z from "zod";
import type { Drift } from "../protocol/drift.ts";
import { formatCount } from "../text/counted.ts";
import type { PastBug } from "./past-bug.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const HALF_LIFE_DAYS = 180;
/** So that the fix's own commit does not count as a rewrite of a very short file. */
const MIN_LINES = 20;
const STALE_SHARE = 0.5;

const Factor = z.object({ factor: z.number(), reason: z.string() });
type Factor = z.infer<typeof Factor>;

export const Factors = z.object({ evidence: Factor, age: Factor, use: Factor, drift: Factor });

export interface Confidence {
  /** The product of the factors, from 0 to 100. */
  confidence: number;
  stale: boolean;
  factors: z.infer<typeof Factors>;
}

/** `drifts` has those of the bug's files that a relay could tell about. */
export function scoreConfidence(bug: PastBug, drifts: Drift[], now: number): Confidence {
  const share = Math.max(0, ...drifts.map(changedShare));
  const factors = {
    evidence: scoreEvidence(bug),
    age: scoreAge(bug, now),
    use: scoreUse(bug),
    drift: scoreDrift(drifts, share),
  };
  const product = Object.values(factors).reduce((all, { factor }) => all * factor, 1);
  return { confidence: Math.round(100 * product), stale: share >= STALE_SHARE, factors };
}

function scoreEvidence({ fix, state, isDisputed }: PastBug): Factor {
  if (!fix) return factor(0.5, "A diagnosis with no fix that held.");
  if (state === "anti_pattern") return factor(0.1, "The error kept coming back after this fix.");
  if (state === "unproven") return factor(0.4, "The error came back after this fix.");
  if (isDisputed) return factor(0.4, "Somebody saw this fix fail in the last week.");
  if (fix.watched) return factor(0.9, "Somebody reported the fix, and a live page stopped having the error.");
  return fix.evidence === "observed"
    ? factor(1, "A relay watched the command fail, and then pass.")
    : factor(0.8, "Somebody reported that the fix held.");
}

/** It never falls below a half: an old fix to code that has not changed is still a fix. */
function scoreAge({ learnedAt }: PastBug, now: number): Factor {
  const days = Math.max(0, Math.floor((now - learnedAt) / DAY_MS));
  return factor(
    0.5 + 0.5 * 2 ** (-days / HALF_LIFE_DAYS),
    days === 0 ? "Learned today." : `${formatCount(days, "day")} old.`,
  );
}

function scoreUse({ uses }: PastBug): Factor {
  const others = Math.max(0, uses - 1);
  const reason =
    others === 0 ? "Not yet handed to anyone else." : `Handed to ${formatCount(others, "teammate")} since.`;
  return factor(1 - 0.1 / 2 ** others, reason);
}

function scoreDrift(drifts: Drift[], share: number): Factor {
  if (drifts.length === 0) return factor(0.9, "No relay could compare its files.");
  if (share === 0) return factor(1, "No commit has changed its files since.");
  const reason = drifts.some(({ lines }) => lines === 0)
    ? "One of its files has been deleted or moved since."
    : `Commits since have changed about ${Math.ceil(100 * share)}% of one of its files.`;
  return factor(1 - 0.75 * share, reason);
}

function changedShare({ changedLines, lines }: Drift): number {
  return lines === 0 ? 1 : Math.min(1, changedLines / Math.max(lines, MIN_LINES));
}

function factor(value: number, reason: string): Factor {
  return { factor: Math.round(100 * value) / 100, reason };
}

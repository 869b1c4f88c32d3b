import type { Change } from "../../core/fixes/change.ts";
import type { Inquiry } from "../../core/protocol/evidence.ts";
import type { Facts } from "./facts.ts";

/** Returns a named group of the pattern that matched, or "" if it has no such group. */
export type MatchGroups = (name: string) => string;

/** One common failure, and how the evidence tells its cause. */
export interface Rule {
  /** Tried on `Type: message` of the error and of each of its causes. */
  matches: RegExp[];
  /** For what shows only in the text as a whole. */
  matchesWholeText?: boolean;
  /** There is nothing to analyse: the answer is final, and is not counted against a limit. */
  hasNothingToAnalyse?: boolean;
  asks?(group: MatchGroups): Inquiry;
  /** Undefined when the evidence does not confirm the rule, so that the next one is tried. */
  explain(group: MatchGroups, facts: Facts): Explanation | undefined;
}

export interface Explanation {
  /** Must add something to the error's message. With null, the fixes are checks that would reveal the cause. */
  cause: string | null;
  fixes: Proposal[];
  /** Given only when no other rule finds a cause. */
  isFallback?: boolean;
}

export interface Proposal {
  text: string;
  confidence: number;
  changes?: Change[] | undefined;
  /** To run in the folder where the failing command ran. */
  command?: string | undefined;
}

/** How sure a rule is. These rank fixes, and are not measured rates. */
export const CERTAIN = 0.95;
export const LIKELY = 0.8;
export const POSSIBLE = 0.5;
export const LAST_RESORT = 0.3;

export function toExplanation(cause: string | null, ...fixes: (Proposal | false | undefined)[]): Explanation {
  return { cause, fixes: fixes.filter((fix) => fix !== false && fix !== undefined) };
}

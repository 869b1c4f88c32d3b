import type { Change } from "../../core/fixes/change.ts";
import type { Inquiry } from "../../core/protocol/evidence.ts";
import type { Facts } from "./facts.ts";

/** The named groups of the pattern that matched. One that it lacks is empty. */
export type Clue = (group: string) => string;

/** One common failure, and how the evidence tells its cause. */
export interface Rule {
  /** Tried on `Type: message` of the error and of each of its causes. */
  matches: RegExp[];
  /** For what shows only in the text as a whole. */
  matchesWholeText?: boolean;
  /** There is nothing to analyse: the answer is final, and is not counted against a limit. */
  isFree?: boolean;
  asks?(clue: Clue): Inquiry;
  /** Undefined when the evidence does not bear it out, so that the next rule is tried. */
  explain(clue: Clue, facts: Facts): Finding | undefined;
}

export interface Finding {
  /** Must say more than the message did. Null leaves the fixes as checks that would tell. */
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

export function finding(cause: string | null, ...fixes: (Proposal | false | undefined)[]): Finding {
  return { cause, fixes: fixes.filter((fix) => fix !== false && fix !== undefined) };
}

import type { ShownOrigin } from "../ci/fix-origin.ts";
import type { Presence } from "../fixes/presence.ts";
import { shorten } from "../text/printable.ts";
import { findPatch, formatFix } from "./advice.ts";

// The hook imports this file and must start quickly, so it loads no zod schema.

/** The most characters for all of `other_fixes` together. */
const OTHER_FIXES_CHARS = 4_000;

/** Whether a checkout has one stored diff. */
export interface FoundFix {
  patch: string;
  presence: Presence;
}

interface ShownFix extends Partial<Presence> {
  text: string;
  diff?: string | undefined;
  evidence?: string | undefined;
  controlled?: boolean | undefined;
  ci?: ShownOrigin | undefined;
  kind?: string | undefined;
  shortened?: boolean | undefined;
}

type FixWithState = ShownFix & { state: string };

export interface ShownFixes {
  state: string;
  fix?: ShownFix | undefined;
  other_fixes?: FixWithState[] | undefined;
}

/** The diffs of an error's fixes, for a checkout to look for. */
export function listPatches({ fix, other_fixes = [] }: ShownFixes): string[] {
  return [fix ?? [], other_fixes].flat().flatMap((each) => findPatch(each) ?? []);
}

/** Adds to each fix of a lookup whether the checkout has it, and puts the one that fits best first. */
export function fitToCheckout<Lookup extends ShownFixes>(lookup: Lookup, found: FoundFix[]): Lookup {
  if (!lookup.fix) return lookup;
  const [lead, ...others] = [{ ...lookup.fix, state: lookup.state }, ...(lookup.other_fixes ?? [])]
    .map((fix) => ({ ...fix, ...found.find(({ patch }) => patch === findPatch(fix))?.presence }))
    .map((fix, index, all) => ({ fix, rank: rank(fix, all.slice(0, index)) }))
    .toSorted((a, b) => a.rank - b.rank)
    .map(({ fix }) => fix);
  if (!lead) return lookup;
  const { state, ...fix } = lead;
  const other_fixes = others.length > 0 ? fitToBudget(others, OTHER_FIXES_CHARS) : undefined;
  return { ...lookup, state, fix, other_fixes };
}

/** Shares `chars` equally. A fix that is too long becomes plain text, since part of a diff would not apply. */
export function fitToBudget<Fix extends ShownFix>(fixes: Fix[], chars: number): Fix[] {
  const share = Math.floor(chars / fixes.length);
  return fixes.map((fix) => (fix.text.length + (fix.diff?.length ?? 0) <= share ? fix : asShortText(fix, share)));
}

export function asShortText<Fix extends ShownFix>(fix: Fix, chars: number): Fix {
  const text = formatFix(fix);
  return { ...fix, text: shorten(text, chars), diff: undefined, shortened: text.length > chars || undefined };
}

/**
 * Lower is better. A diff that was never tested by running without it may be an unrelated edit, which would apply
 * anywhere. So it stays behind each confirmed fix that memory ranks higher, unless that one changes code and is in the
 * checkout already or does not apply there. One that CI learned away from the default branch stays behind those too.
 */
function rank(fix: FixWithState, before: FixWithState[]): number {
  const mayHelp = ({ state, kind, presence, applies }: FixWithState): boolean =>
    state === "confirmed" && (kind === "action" || !presence || (presence === "absent" && applies === true));
  const isUncontrolled = fix.evidence === "observed" && !fix.controlled;
  const isUnmerged = ({ ci }: FixWithState): boolean => ci?.on_default_branch === false;
  const staysAhead = (other: FixWithState): boolean =>
    (isUncontrolled && mayHelp(other)) || (isUnmerged(fix) && !isUnmerged(other) && other.state !== "anti_pattern");
  return Math.max(...[fix, ...before.filter(staysAhead)].map(scoreMismatch));
}

/**
 * Lowest when the checkout still has the faulty lines that the fix changes. Otherwise, a fix that was only reported
 * never overtakes an observed one.
 */
function scoreMismatch({ state, evidence, presence, applies }: FixWithState): number {
  if (state === "anti_pattern") return 4;
  if (presence === "absent") return applies ? 0 : 1;
  return presence === "drifted" && evidence === "observed" ? 2 : 3;
}

import { isSameFix } from "./advice.ts";
import type { Restored } from "./events.ts";
import {
  allFixes,
  type Fixes,
  fixState,
  KEPT,
  predates,
  type Retraction,
  type StoredFix,
  sortAndTrim,
  strength,
  withUniqueTime,
} from "./stored-fixes.ts";

// A retracted fix is kept whole in its error's history, and can be put back as it was.

export interface RetractedFix {
  fix: StoredFix;
  retraction: Retraction;
}

/** The last to be retracted comes first. */
export function listRetractedFixes(fixes: Fixes | undefined): RetractedFix[] {
  return (fixes?.earlierFixes ?? []).flatMap(({ whole: fix, retraction }) =>
    fix && retraction?.by
      ? { fix, retraction: { ...retraction, by: retraction.by, order: retraction.order ?? [] } }
      : [],
  );
}

/** The one that was stored at `fixAt`, or else the last to be retracted. */
export function findRetractedFix(fixes: Fixes | undefined, fixAt: number | undefined): RetractedFix | undefined {
  return listRetractedFixes(fixes).find(({ fix }) => fixAt === undefined || fix.at === fixAt);
}

/** Why this retracted fix cannot be restored now, if it cannot. */
export function findObstacle(fixes: Fixes | undefined, fix: StoredFix): string | undefined {
  const all = allFixes(fixes);
  const same = all.find((stored) => isSameFix(stored, fix));
  if (same) return strength(same) >= strength(fix) ? "The same fix has been stored again since." : undefined;
  return all.length < KEPT.fixes ? undefined : `An error keeps ${KEPT.fixes} fixes. Retract another to make room.`;
}

/** Puts the fix back with its author, evidence, state and rank. It takes the place of a copy with weaker evidence. */
export function restoreFix(fixes: Fixes, event: Restored): Fixes {
  const retracted = findRetractedFix(fixes, event.fixAt);
  if (!retracted || predates(event, retracted.retraction) || findObstacle(fixes, retracted.fix)) return fixes;
  const { fix } = retracted;
  const others = allFixes(fixes).filter((stored) => !isSameFix(stored, fix));
  const place = others.findLastIndex((other) => ranksAhead(other, retracted)) + 1;
  const restored = withUniqueTime({ ...fix, restored: { by: event.by, at: event.at } }, others);
  const rest = fixes.earlierFixes?.filter(({ whole }) => whole !== fix);
  return sortAndTrim({ earlierFixes: rest?.length ? rest : undefined }, others.toSpliced(place, 0, restored));
}

/** As the two were ranked before. Of two that never stood together, the stronger comes first, and then the newer. */
function ranksAhead(other: StoredFix, { fix, retraction: { order } }: RetractedFix): boolean {
  if (fixState(other) !== fixState(fix)) return false;
  if (order.includes(other.at)) return order.indexOf(other.at) < order.indexOf(fix.at);
  return (strength(other) - strength(fix) || other.at - fix.at) > 0;
}

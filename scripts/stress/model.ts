import type { View, Write } from "./history.ts";

const FAILED_SHOWN = 5;
const STATES = ["confirmed", "unproven", "anti_pattern"];
const CONDEMNED = STATES.length - 1;

/**
 * docs/concepts.md, for one error and one user. Gives what a lookup shows before any write, and after each in turn.
 * Code fixes are reported only where there is no relay, so each sighting after one is the error coming back.
 */
export function viewsAfter(writes: Write[]): View[] {
  let view: View = { state: "unseen", seen: 0, fix: undefined, failed: [] };
  // Best first: the fewest returns, and then the newest.
  let fixes: { id: string; isAction: boolean; returns: number }[] = [];
  const views = [view];
  for (const { kind, id } of writes) {
    if (kind === "sighting") {
      view = { ...view, seen: view.seen + 1 };
      fixes = fixes
        .map((fix) => (fix.isAction ? fix : { ...fix, returns: Math.min(fix.returns + 1, CONDEMNED) }))
        .sort((a, b) => a.returns - b.returns);
    } else if (kind === "failed fix") {
      view = { ...view, failed: [id, ...view.failed].slice(0, FAILED_SHOWN) };
    } else {
      fixes = [{ id, isAction: kind === "action fix", returns: 0 }, ...fixes];
    }
    const [lead] = fixes;
    view = { ...view, state: (lead && STATES[lead.returns]) ?? (view.seen > 0 ? "seen" : "unseen"), fix: lead?.id };
    views.push(view);
  }
  return views;
}

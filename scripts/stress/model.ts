import type { View, Write } from "./history.ts";

const FAILED_SHOWN = 5;
const AFTER_RETURN: Record<string, string> = { unseen: "seen", confirmed: "unproven", unproven: "anti_pattern" };

/**
 * docs/memory.md, for one error and one user. Gives what a lookup shows before any write, and after each in turn.
 * Code fixes are reported only where there is no relay, so each sighting after one is the error coming back.
 */
export function viewsAfter(writes: Write[]): View[] {
  let view: View = { state: "unseen", seen: 0, fix: undefined, failed: [] };
  let isAction = false;
  const views = [view];
  for (const { kind, id } of writes) {
    if (kind === "sighting") {
      view = { ...view, seen: view.seen + 1, state: isAction ? view.state : (AFTER_RETURN[view.state] ?? view.state) };
    } else if (kind === "failed fix") {
      view = { ...view, failed: [id, ...view.failed].slice(0, FAILED_SHOWN) };
    } else {
      view = { ...view, state: "confirmed", fix: id };
      isAction = kind === "action fix";
    }
    views.push(view);
  }
  return views;
}

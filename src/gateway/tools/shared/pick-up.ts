import type { Presence } from "../../../core/fixes/presence.ts";

/** What to do about a confirmed fix, by whether the caller's checkout has it. */
export const PICK_UP: Record<Presence["presence"], string> = {
  absent: "This checkout does not have the fix yet. Pick it up: pull or merge it, or apply its diff.",
  drifted: "The code here has changed since the fix. Pick it up by making the same change by hand.",
  present: "This checkout has the fix already. Rebuild, reinstall or restart. If the error stays, call debug_error.",
};

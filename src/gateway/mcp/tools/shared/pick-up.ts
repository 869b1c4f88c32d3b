import type { Presence } from "../../../../core/fixes/presence.ts";

/** What to do about a confirmed fix, by whether the caller's checkout has it. */
export const PICK_UP: Record<Presence["presence"], string> = {
  absent: "This checkout does not have the fix yet. Pick it up: pull or merge it, or apply its diff.",
  drifted: "The code here has changed since the fix. Pick it up by making the same change by hand.",
  present:
    "This checkout has the fix already, so this may be another cause. If the error stays after a rebuild, reinstall or restart, call debug_error.",
};

/** Followed by what the text lacks. */
export const NOT_ENOUGH = "This text is not enough to tell one bug from another, so it was matched to none.";

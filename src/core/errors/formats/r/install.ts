import type { Format } from "../format.ts";

/** These follow the compiler's or R's own error, which says more. */
const STEP_FAILED = /^(?:compilation|configuration|lazy loading|loading) failed/;

export const rInstall: Format = {
  language: "r",
  opening: /^ERROR: (?<message>.{1,500} for package [‘'][\w.]+[’'])$/,
  read({ at, groups: { message = "" } }) {
    const kind = STEP_FAILED.test(message) ? "warning" : "error";
    return { findings: [{ kind, chain: [{ type: undefined, message, frames: [] }] }], end: at + 1 };
  },
};

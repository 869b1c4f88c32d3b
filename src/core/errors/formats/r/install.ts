import { type Format, toReading } from "../format.ts";

/** These follow the compiler's or R's own error, which says more. */
const STEP_FAILED = /^(?:compilation|configuration|lazy loading|loading) failed/;

export const rInstall: Format = {
  opening: /^ERROR: (?<message>.{1,500} for package [‘'][\w.]+[’'])$/,
  read({ at, groups: { message = "" } }) {
    const kind = STEP_FAILED.test(message) ? "warning" : "error";
    return toReading(kind, { message }, at + 1);
  },
};

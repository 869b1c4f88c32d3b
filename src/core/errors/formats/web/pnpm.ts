import { type Format, toReading } from "../format.ts";
import { REGISTRY } from "./npm.ts";

const SCRIPT_FAILED = /^ERR_PNPM_RECURSIVE_(?:RUN_FIRST_FAIL|FAIL)$/;

export const pnpm: Format = {
  opening: /^\s*\[?(?<type>ERR_PNPM_\w+)\]?\s+(?<message>\S.*)/,
  wording: [{ name: "source", pattern: / while fetching it from .*/g, becomes: "" }, REGISTRY],
  read({ at, groups: { type = "", message = "" } }) {
    return SCRIPT_FAILED.test(type) ? undefined : toReading("error", { type, message }, at + 1);
  },
};

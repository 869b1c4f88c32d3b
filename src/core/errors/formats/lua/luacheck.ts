import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

/** Without --codes, only its words tell a syntax error from a warning. */
const SYNTAX_ERROR = /^(?:expected|unexpected|unfinished|malformed|invalid) /;

export const luacheck: Format = {
  keyword: /\.lua:/,
  opening:
    /^\s*(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.lua):(?<line>\d+):(?<column>\d+)(?:-\d+)?: (?:\([EW]\d{3}\) )?(?<message>.+)/,
  wording: [{ name: "quotes, which colour replaces", pattern: /'/g, becomes: "" }],
  read({ at, groups: { message = "", ...place } }) {
    const kind = SYNTAX_ERROR.test(message) ? "error" : "warning";
    return toReading(kind, { message, frames: [toFrame(place)] }, at + 1);
  },
};

import { findLine, joinTrimmed } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";

const MAX_EXPLANATION_LINES = 30;
const CONCLUSION = /(?:^|solving )failed\.$/;

/** The solver's explanation, which is wrapped to the terminal's width. */
export const pub: Format = {
  opening: /^Because (?:every version of |no versions of )?[a-z_]\w* (?!.*\([\d^~<>=*])/,
  wording: [
    { name: "reason, which depends on the cache", pattern: / \(could not find package [^()]*\)/g, becomes: "" },
  ],
  read({ lines, at }) {
    const last = findLine(lines, at, CONCLUSION, at + MAX_EXPLANATION_LINES);
    if (!CONCLUSION.test(lines[last] ?? "")) return undefined;
    const message = joinTrimmed(lines.slice(at, last + 1), " ");
    return toReading("error", { message }, last + 1);
  },
};

import { findLine } from "../../log/lines.ts";
import type { Format } from "../format.ts";

const MAX_EXPLANATION_LINES = 30;
const CONCLUSION = /(?:^|solving )failed\.$/;

/** The solver's explanation, which is wrapped to the terminal's width. */
export const pub: Format = {
  language: "dart",
  opening: /^Because (?:every version of |no versions of )?[a-z_]\w* (?!.*\([\d^~<>=*])/,
  wording: [
    { name: "reason, which depends on the cache", pattern: / \(could not find package [^()]*\)/g, becomes: "" },
  ],
  read({ lines, at }) {
    const last = findLine(lines, at, (line) => CONCLUSION.test(line), at + MAX_EXPLANATION_LINES);
    if (!CONCLUSION.test(lines[last] ?? "")) return undefined;
    const message = lines
      .slice(at, last + 1)
      .map((line) => line.trim())
      .join(" ");
    return { findings: [{ kind: "error", chain: [{ type: undefined, message, frames: [] }] }], end: last + 1 };
  },
};

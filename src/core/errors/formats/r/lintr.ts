import { toFrame } from "../../frame.ts";
import type { Format } from "../format.ts";

export const lintr: Format = {
  language: "r",
  opening:
    /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.[Rr](?:md)?):(?<line>\d+):(?<column>\d+): (?<level>style|warning|error): (?:\[(?<linter>\w+)\] )?(?<message>.+)/,
  read({ lines, at, groups: { level, linter, message = "", ...place } }) {
    const quotesCode = /^\s*\^~*$/.test(lines[at + 2] ?? "");
    const thrown = { type: linter, message, frames: [toFrame(place)] };
    return {
      findings: [{ kind: level === "error" ? "error" : "warning", chain: [thrown] }],
      end: at + (quotesCode ? 3 : 1),
    };
  },
};

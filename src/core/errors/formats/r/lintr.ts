import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

export const lintr: Format = {
  keyword: /\.[Rr](?:md)?:/,
  opening:
    /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.[Rr](?:md)?):(?<line>\d+):(?<column>\d+): (?<level>style|warning|error): (?:\[(?<linter>\w+)\] )?(?<message>.+)/,
  read({ lines, at, groups: { level, linter, message = "", ...place } }) {
    const quotesCode = /^\s*\^~*$/.test(lines[at + 2] ?? "");
    const thrown = { type: linter, message, frames: [toFrame(place)] };
    return toReading(level === "error" ? "error" : "warning", thrown, at + (quotesCode ? 3 : 1));
  },
};

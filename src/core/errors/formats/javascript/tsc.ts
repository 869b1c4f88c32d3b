import { findLine } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

/** `file(1,2): error TS…` when piped, and `file:1:2 - error TS…` in a terminal. Angular's compiler writes the same. */
export const tsc: Format = {
  language: "typescript",
  isBuild: true,
  keyword: /error (?:TS|NG)/,
  opening:
    /^(?:(?:Error: |ERROR in )?(?<file>\S.*?)[(:](?<line>\d+)[,:](?<column>\d+)(?:\):| -) )?error (?<code>(?:TS|NG)\d+): (?<text>.*)/,
  read({ lines, at, groups }) {
    const end = findLine(lines, at + 1, (line) => !line.startsWith("  "));
    const message = [groups.text, ...lines.slice(at + 1, end)].join("\n");
    const frames = groups.file ? [toFrame(groups)] : [];
    return toReading("error", { type: groups.code, message, frames }, end);
  },
};

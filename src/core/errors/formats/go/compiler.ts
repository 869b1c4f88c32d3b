import { findLine } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

/** The compiler, vet and golangci-lint. The column is what tells these from a line of the `log` package. */
export const goCompiler: Format = {
  keyword: /\.go:/,
  opening:
    /^(?:vet: |Error: )?(?<file>(?:[A-Za-z]:)?[^\s:]+\.go|(?:[A-Za-z]:|\/)[^:]+\.go):(?<line>\d+):(?<column>\d+): (?<message>.+)/,
  wording: [
    { name: "older type checker", pattern: /^undeclared name:/g, becomes: "undefined:" },
    {
      name: "older unused variable",
      pattern: /^(\w+) declared (?:but|and) not used/g,
      becomes: "declared and not used: $1",
    },
    {
      name: "older unused import",
      pattern: /^imported (?:but|and) not used: (\S+)/g,
      becomes: "$1 imported and not used",
    },
    { name: "advice", pattern: /; to add(?: it)?:$| \(typecheck\)$/g, becomes: "" },
    { name: "where Go is installed", pattern: /is not in (?:GOROOT|std) .*/g, becomes: "is not in std" },
    { name: "earlier place", pattern: /\.go:\d+(?::\d+)?/g, becomes: ".go" },
  ],
  read({ lines, at, groups: { message = "", ...place } }) {
    const end = findLine(lines, at + 1, (line) => !line.startsWith("\t"));
    return toReading("error", { message, frames: [toFrame(place)] }, end);
  },
};

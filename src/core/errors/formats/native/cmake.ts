import { findLine, matchLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const CALLER = /^ {2}(?<file>.+):(?<line>\d+) \(\w+\)$/;
const BUNDLED_MODULE =
  /[\\/]cmake[\w.-]*[\\/]Modules[\\/].*|[\\/]lib(?:64)?[\\/](?:[\w-]+[\\/])?cmake[\\/]|_deps[\\/]/i;
const PROJECT_MODULE = /^cmake\//;

export const cmake: Format = {
  isPathAsTyped: false,
  opening:
    /^CMake (?:Deprecation )?(?<level>Error|Warning)(?: \(dev\))?(?: (?:at|in) (?<file>.+?)(?::(?<line>\d+)(?: \(\w+\))?)?:$|: (?<text>.+))/,
  wording: [
    { name: "search mode", pattern: /^By not providing "Find(\S+)\.cmake".*/g, becomes: "Could NOT find $1" },
    {
      name: "config mode",
      pattern: /^Could not find a package configuration file provided by "([^"]+)".*/g,
      becomes: "Could NOT find $1",
    },
    { name: "unset variables", pattern: / \(missing: [^()]*\)/g, becomes: "" },
  ],
  read({ lines, at, groups: { level, text = "", ...place } }) {
    const end = findLine(lines, at + 1, /^(?!Call Stack )\S/);
    const body = lines.slice(at + 1, end);
    const stack = findLine(body, 0, (line) => line.startsWith("Call Stack "));
    const callers = matchLines(body.slice(stack), CALLER);
    const frames = [place, ...callers].flatMap(({ file, line }) =>
      file ? toFrame({ file, line }, BUNDLED_MODULE.test(file) && !PROJECT_MODULE.test(file)) : [],
    );
    const message = text || readFirstParagraph(body.slice(0, stack));
    return toReading(level === "Error" ? "error" : "warning", { message, frames }, end);
  },
};

/** The first paragraph, unwrapped, and the next if the first only introduces it. The rest is advice. */
function readFirstParagraph(body: readonly string[]): string {
  const [first = "", second = ""] = body.join("\n").trim().split("\n\n", 2);
  return (first.endsWith(":") ? `${first} ${second}` : first).replace(/\s+/g, " ");
}

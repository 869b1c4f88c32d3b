import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const ISSUE = / at (?<file>[^\s:]+\.swift):(?<line>\d+):(?<column>\d+): (?<message>.+)/;

/** The symbol that starts the line depends on the terminal and its fonts. */
export const swiftTesting: Format = {
  opening: /^(?:\S{1,3} +)?Test (?<name>"[^"]+"|\S+) recorded an issue /,
  read({ lines, at, groups: { name = "" } }) {
    const { message, ...place } = ISSUE.exec(lines[at] ?? "")?.groups ?? {};
    if (!message) return undefined;
    return toReading("test", { message, frames: [toFrame(place)] }, at + 1, { testName: name.replaceAll('"', "") });
  },
};

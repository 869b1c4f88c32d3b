import { findLine, firstMatch, skipLines } from "../../lines.ts";
import type { Frame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { pickRaceStack, toNativeFrame } from "./frames.ts";

const HEADING = /^(?:==\d+== ?)?(?:ERROR|WARNING): (?<tool>\w+Sanitizer): (?<text>.+)/;
const FRAME = /^\s+#(?<depth>\d+) (?:0x[\da-f]+ +(?:in )?)?(?<rest>.*)/;
const MODULE = / ?\((?:[^()]*\+0x|BuildId: )[\da-f]+\)/g;
/** A path holds spaces only if it is absolute. */
const SOURCE = /^(?<name>.+?) (?<file>(?:[A-Za-z]:)?[\\/][^:]+|[^\s:]+):(?<line>\d+)(?::(?<column>\d+))?$/;
const RUN_DETAILS = / (?:on (?:unknown )?(?:address|0x)|\(pid=|\(pc |at pc |in thread |0x).*|: .*/;
const ACCESS = /^(?:==\d+==The signal is caused by a )?(?<access>READ|WRITE) /;
const MAX_LINES = 600;

/** The address, leak, thread and memory sanitizers. */
export const sanitizer: Format = {
  opening: HEADING,
  read({ lines, at, groups: { tool, text = "" } }) {
    const end = findLine(lines, at + 1, (line) => line.startsWith("SUMMARY: ") || HEADING.test(line), at + MAX_LINES);
    const report = lines.slice(at + 1, end);
    const access = firstMatch(report, ACCESS)?.access;
    const fault = text.replace(RUN_DETAILS, "");
    const stacks = parseStacks(report);
    const frames = fault === "data race" ? pickRaceStack(stacks) : (stacks[0] ?? []);
    const message = access ? `${fault} (${access})` : fault;
    return toReading("error", { type: tool, message, frames }, end);
  },
};

/** Its stack is printed only on request, so the first line is all that is read. */
export const undefinedBehaviour: Format = {
  keyword: /runtime error/,
  opening: /^(?<file>(?:[A-Za-z]:)?[^:]+):(?<line>\d+):(?<column>\d+): runtime error: (?<message>.+)/,
  wording: [{ name: "sign of a value", pattern: /(?<= )-(?=\d)/g, becomes: "" }],
  read({ lines, at, groups: { message = "", ...place } }) {
    const end = skipLines(lines, at + 1, FRAME);
    return toReading("error", { message, frames: [toNativeFrame(place)] }, end);
  },
};

function parseStacks(report: readonly string[]): Frame[][] {
  const stacks: Frame[][] = [];
  for (const line of report) {
    const { depth, rest } = FRAME.exec(line)?.groups ?? {};
    if (rest === undefined) continue;
    if (depth === "0") stacks.push([]);
    const call = rest.replace(MODULE, "");
    stacks.at(-1)?.push(toNativeFrame(SOURCE.exec(call)?.groups ?? { name: call }));
  }
  return stacks;
}

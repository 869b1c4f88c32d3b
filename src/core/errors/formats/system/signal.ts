import { baseName } from "../../paths/plain-path.ts";
import { type Format, toReading } from "../format.ts";
import { toScriptFrames } from "./shell.ts";

const SIGNAL =
  /Segmentation fault|Bus error|Illegal instruction|Floating point exception|Trace\/(?:breakpoint|BPT) trap|Abort(?:ed| trap)|Killed/
    .source;
const REPORTER = /(?:(?<file>[^:]+): line (?<line>\d+): +\d+ |g?make(?:\[\d+\])?: \*\*\* \[.*\] )/.source;

/** A shell's or make's note that a signal ended a program. */
export const signal: Format = {
  keyword: new RegExp(SIGNAL),
  opening: new RegExp(
    String.raw`^${REPORTER}?(?<name>${SIGNAL})(?:: \d+)?(?: *\(core dumped\))?(?:$|(?:(?<=\)) | {2,})(?<command>\S+))`,
  ),
  read({ at, floor, groups: { file, line, name = "", command } }) {
    // A program that aborts has just printed the reason, which is the better finding.
    if (name.startsWith("Abort") && floor > 0 && at - floor <= 1) return { findings: [], end: at + 1 };
    const message = command ? `${name}: ${baseName(command)}` : name;
    return toReading("symptom", { message, frames: toScriptFrames(file, line) }, at + 1);
  },
};

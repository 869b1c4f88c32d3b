import { findLine } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const PROGRESS =
  /^(?:downloading|finding|found|extracting|added|upgraded|downgraded|removed|creating|to add|warning:) /;
const IN_MANIFEST = /^\s*(?<file>.*go\.(?:mod|work)):(?<line>\d+)(?::\d+)?: (?<message>.+)/;

/** The go command's own errors, mostly about modules. An indented chain of imports ends in the reason. */
export const goCommand: Format = {
  opening: /^go: (?<text>.+)/,
  wording: [
    { name: "installed version", pattern: / \(running go .*/g, becomes: "" },
    { name: "advice", pattern: /; to (?:add|update|download) it:$/g, becomes: "" },
  ],
  read({ lines, at, groups: { text = "" } }) {
    if (PROGRESS.test(text)) return undefined;
    const end = findLine(lines, at + 1, (line) => !line.startsWith("\t") && !IN_MANIFEST.test(line));
    const details = lines.slice(at + 1, end);
    const place = IN_MANIFEST.exec(details[0] ?? text)?.groups;
    if (place?.message) return toReading("error", { message: place.message, frames: [toFrame(place)] }, end);
    const reason = / (?:imports|requires)$/.test(text) ? details.find((line) => line.includes(": ")) : undefined;
    return toReading("error", { message: reason?.trim() ?? text }, end);
  },
};

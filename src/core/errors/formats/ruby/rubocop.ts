import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

export const rubocop: Format = {
  keyword: /: [ICRWEF]: /,
  opening:
    /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*):(?<line>\d+):(?<column>\d+): (?<severity>[ICRWEF]): (?:\[(?<state>\w+)\] )?(?<cop>[A-Z]\w*(?:\/\w+)+): (?<message>.+)/,
  wording: [{ name: "backticks, which some formatters drop", pattern: /`/g, becomes: "" }],
  read({ at, groups: { severity = "", state, cop, message = "", ...place } }) {
    if (state === "Corrected") return { findings: [], end: at + 1 };
    const kind = "EF".includes(severity) ? "error" : "warning";
    return toReading(kind, { type: cop, message, frames: [toFrame(place)] }, at + 1);
  },
};

import { toFrame } from "../../frame.ts";
import type { Format } from "../format.ts";

export const rubocop: Format = {
  language: "ruby",
  opening:
    /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*):(?<line>\d+):(?<column>\d+): (?<severity>[ICRWEF]): (?:\[(?<state>\w+)\] )?(?<cop>[A-Z]\w*(?:\/\w+)+): (?<message>.+)/,
  wording: [{ name: "backticks, which some formatters drop", pattern: /`/g, becomes: "" }],
  read({ at, groups: { severity = "", state, cop, message = "", ...place } }) {
    if (state === "Corrected") return { findings: [], end: at + 1 };
    const kind = "EF".includes(severity) ? "error" : "warning";
    return {
      findings: [{ kind, chain: [{ type: cop, message, frames: [toFrame(place)] }] }],
      end: at + 1,
    };
  },
};

import { toFrame } from "../../frame.ts";
import type { Format } from "../format.ts";
import { single } from "../reading.ts";

/** The `unix` report of oxlint and ESLint. */
export const unixLint: Format = {
  language: "javascript",
  opening:
    /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*):(?<line>\d+):(?<column>\d+): (?<message>.+) \[(?<severity>Error|Warning)\/(?<rule>\S+)\]$/,
  read({ at, groups }) {
    const thrown = { type: groups.rule, message: groups.message ?? "", frames: [toFrame(groups)] };
    return single(groups.severity === "Error" ? "error" : "warning", thrown, at + 1);
  },
};

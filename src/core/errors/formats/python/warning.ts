import { toFrame } from "../../frame.ts";
import type { Format } from "../format.ts";

/** What the `warnings` module prints. */
export const pythonWarning: Format = {
  language: "python",
  opening: /^\s*(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.py):(?<line>\d+): (?<type>\w*Warning): (?<message>.*)/,
  read({ at, groups }) {
    const thrown = { type: groups.type, message: groups.message ?? "", frames: [toFrame(groups)] };
    return { findings: [{ kind: "warning", chain: [thrown] }], end: at + 1 };
  },
};

import { toFrame } from "../../frame.ts";
import type { Format } from "../format.ts";

export const rubyWarning: Format = {
  language: "ruby",
  opening: /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.rb):(?<line>\d+): warning: (?<message>.+)/,
  read({ at, groups: { message = "", ...place } }) {
    const thrown = { type: undefined, message, frames: [toFrame(place)] };
    return { findings: [{ kind: "warning", chain: [thrown] }], end: at + 1 };
  },
};

import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const SEVERITY = /^\s*(?<severity>error|warning|info) [-•] /.source;
const PLACE = /(?<file>[^\s•][^•]{0,300}?\.(?:dart|yaml)):(?<line>\d+):(?<column>\d+)/.source;
const CODE = / [-•] (?<code>[a-z_\d]+)$/.source;

const LAYOUTS = {
  dart: new RegExp(`${SEVERITY}${PLACE} [-•] (?<text>.*)${CODE}`),
  flutter: new RegExp(`${SEVERITY}(?<text>[^•]*) • ${PLACE}${CODE}`),
  machine:
    /^(?<severity>ERROR|WARNING|INFO)\|[A-Z_]+\|(?<code>\w+)\|(?<file>[^|]+)\|(?<line>\d+)\|(?<column>\d+)\|\d+\|(?<text>.*)/,
};

export const ANALYZER_FORMATS = Object.values(LAYOUTS).map(
  (opening): Format => ({
    opening,
    isPathAsTyped: true,
    wording: [
      { name: "advice, which only one layout gives", pattern: /(?<=[.?]) (?:Try|Use) .*/g, becomes: "" },
      { name: "full stop", pattern: /\.$/g, becomes: "" },
    ],
    read({ at, groups }) {
      const { severity = "", code = "", text = "" } = groups;
      const error = { type: code.toLowerCase(), message: text, frames: [toFrame(groups)] };
      return toReading(/error/i.test(severity) ? "error" : "warning", error, at + 1);
    },
  }),
);

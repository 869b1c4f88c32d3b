import { findBlockEnd } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { parseTestError } from "./v8-stack.ts";

/** A failure from a report in JSON, XML or TAP, as `expandReports` has written it out. */
export const expandedReport: Format = {
  opening: /^✖ Failed test:(?: (?<testName>.+))?$/,
  read({ lines, at, groups: { testName } }) {
    const end = findBlockEnd(lines, at);
    const chain = parseTestError(lines.slice(at + 1, end).filter((line, index, all) => line || all[index + 1]));
    return toReading("test", chain, end, { testName });
  },
};

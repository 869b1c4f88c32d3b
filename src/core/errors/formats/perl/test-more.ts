import { findLine, measureIndent } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { PLACE, parseFrames } from "./die.ts";

const FAILED = /^\s*# +Failed test(?: '(?<name>.*?)'?$| at |$)/;
const COMMENT = /^\s*# */;
const TOTALS = /^\s*# (?:Looks like |Tests were run|Subtest: |Seeded srand)/;
const PLACE_LINE = new RegExp(`^(?:Failed test )?${PLACE}`);
/** Between a subtest's totals and its parent's failure come a blank line or `not ok`. */
const MAX_GAP = 3;

/** Test::More's and Test2's diagnostics, which `prove` passes through unchanged. */
export const testMore: Format = {
  opening: FAILED,
  read({ lines, at, groups: { name } }) {
    const end = findLine(lines, at + 1, (line) => !COMMENT.test(line) || FAILED.test(line) || TOTALS.test(line));
    const margin = measureIndent(lines[at] ?? "");
    const before = lines.slice(Math.max(0, at - MAX_GAP), at);
    // A subtest fails because of the failures already reported inside it.
    if (before.some((line) => line.includes("# Looks like you failed") && measureIndent(line) > margin))
      return { findings: [], end };

    const messageLines = lines.slice(at, end).map((line) => line.replace(COMMENT, ""));
    const details = messageLines.slice(1).filter((line) => !PLACE_LINE.test(line));
    const message = [name ? `Failed test '${name}'` : "Failed test", ...details].join("\n");
    const frames = parseFrames(messageLines.filter((line) => PLACE_LINE.test(line)));
    return toReading("test", { message, frames }, end, { testName: name });
  },
};

import { findBlockEnd } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";

const STEP = /^\s+- (?=\S)/;

/** One of the reasons why requirements cannot be resolved. Its last step is the one that cannot be met. */
export const composerProblem: Format = {
  opening: /^ {0,2}Problem \d+$/,
  wording: [
    { name: "versions on offer", pattern: /\[[^\]]{0,300}\]/g, becomes: "" },
    { name: "installed version", pattern: /(your \S+ version) \([^)]*\)/g, becomes: "$1" },
    { name: "advice", pattern: /\. Install or enable .*/g, becomes: "" },
  ],
  read({ lines, at }) {
    if (!STEP.test(lines[at + 1] ?? "")) return undefined;
    const end = findBlockEnd(lines, at);
    const steps = lines.slice(at + 1, end).filter((line) => STEP.test(line) && !line.endsWith(".ini"));
    const step = steps.findLast((line) => !/ -> satisfiable by | is locked to version /.test(line)) ?? steps[0] ?? "";
    return toReading("error", { message: step.replace(STEP, "") }, end);
  },
};

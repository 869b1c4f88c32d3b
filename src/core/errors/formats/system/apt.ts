import { matchLines } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";

const ECHO = /^(?:Sub-process \S+ returned|Unable to (?:acquire|lock|fetch some)|Some index files)/;
const UNMET = /^ (?<need>\S+ : (?:Pre)?Depends: \S+)/;
const MAX_DISTANCE = 30;

export const apt: Format = {
  opening: /^(?:E: |dpkg: (?=error )|Error: (?=Unable to locate package))(?<text>[A-Za-z].+)/,
  wording: [
    { name: "lock's holder", pattern: /\. It is held by .*| - open \(11: .*/g, becomes: "" },
    { name: "mirror's address", pattern: / \[IP: [^\]]*\]/g, becomes: "" },
  ],
  read({ lines, at, floor, groups: { text = "" } }) {
    if (ECHO.test(text) && floor > 0) return { findings: [], end: at + 1 };
    // "Broken packages" is the same sentence for every package, so the unmet dependencies above it are added.
    const unmet = matchLines(lines.slice(Math.max(floor, at - MAX_DISTANCE), at), UNMET).map(({ need }) => need);
    return toReading("error", { message: [text, ...unmet].join("\n") }, at + 1);
  },
};

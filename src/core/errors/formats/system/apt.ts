import type { Cursor, Format } from "../format.ts";
import { single } from "../reading.ts";

const ECHO = /^(?:Sub-process \S+ returned|Unable to (?:acquire|lock|fetch some)|Some index files)/;
const UNMET = /^ (?<need>\S+ : (?:Pre)?Depends: \S+)/;
const MAX_DISTANCE = 30;

export const apt: Format = {
  language: undefined,
  opening: /^(?:E: |dpkg: (?=error )|Error: (?=Unable to locate package))(?<said>[A-Za-z].+)/,
  wording: [
    { name: "lock's holder", pattern: /\. It is held by .*| - open \(11: .*/g, becomes: "" },
    { name: "mirror's address", pattern: / \[IP: [^\]]*\]/g, becomes: "" },
  ],
  read(cursor) {
    const {
      at,
      floor,
      groups: { said = "" },
    } = cursor;
    if (ECHO.test(said) && floor > 0) return { findings: [], end: at + 1 };
    return single("error", { message: [said, ...unmetAbove(cursor)].join("\n") }, at + 1);
  },
};

/** "Broken packages" is the same sentence for every one of them. */
function unmetAbove({ lines, at, floor }: Cursor): string[] {
  return lines.slice(Math.max(floor, at - MAX_DISTANCE), at).flatMap((line) => UNMET.exec(line)?.groups?.need ?? []);
}

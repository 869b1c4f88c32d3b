import { findLine } from "../../log/lines.ts";
import type { Thrown } from "../../recognition.ts";
import type { Format } from "../format.ts";

const CODED = /^(?:SQL Error(?: \[\w+\])*: |PL\/SQL: )?(?<type>(?:ORA|PLS|TNS|SP2)-\d{4,5}): (?<message>.*)/;
const NOTE = /^(?:PL\/SQL: |Help: https:)/;
/** Entries of the stack that only give a position in a stored program. */
const POSITION = /^ORA-(?:06512|06550|04088)$/;

/** Oracle prints a stack of coded errors, the outermost first. */
export const oracle: Format = {
  language: "sql",
  opening: CODED,
  wording: [{ name: "schema of a constraint", pattern: /(constraint \()\w+\./g, becomes: "$1" }],
  read({ lines, at }) {
    const end = findLine(lines, at + 1, (line) => !CODED.test(line) && !NOTE.test(line));
    const stack = lines.slice(at, end).flatMap((line): Thrown[] => {
      const { type, message = "" } = CODED.exec(line)?.groups ?? {};
      return type && !POSITION.test(type) ? [{ type, message, frames: [] }] : [];
    });
    const [error, ...causes] = stack;
    return { findings: error ? [{ kind: "error", chain: [error, ...causes] }] : [], end };
  },
};

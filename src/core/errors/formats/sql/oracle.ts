import { matchLines, skipLines } from "../../lines.ts";
import { type Format, toChainReading } from "../format.ts";

const CODED = /^(?:SQL Error(?: \[\w+\])*: |PL\/SQL: )?(?<type>(?:ORA|PLS|TNS|SP2)-\d{4,5}): (?<message>.*)/;
const NOTE = /^(?:PL\/SQL: |Help: https:)/;
/** Entries of the stack that only give a position in a stored program. */
const POSITION = /^ORA-(?:06512|06550|04088)$/;

/** Oracle prints a stack of coded errors, the outermost first. */
export const oracle: Format = {
  opening: CODED,
  wording: [{ name: "schema of a constraint", pattern: /(constraint \()\w+\./g, becomes: "$1" }],
  read({ lines, at }) {
    const end = skipLines(lines, at + 1, [CODED, NOTE]);
    const stack = matchLines(lines.slice(at, end), CODED)
      .filter(({ type = "" }) => !POSITION.test(type))
      .map(({ type, message = "" }) => ({ type, message, frames: [] }));
    return toChainReading(stack, end) ?? { findings: [], end };
  },
};

import { skipLines } from "../../lines.ts";
import { type Finding, type Format, toFinding } from "../format.ts";
import { FRAME, readTraceback } from "./traceback.ts";

const GUTTER = /^\s*(?:\| ?|\+[-+].*)/;

/** Each member of an ExceptionGroup is an error of its own: the group only carries them. */
export const exceptionGroup: Format = {
  keyword: /Exception Group/,
  opening: /\+ Exception Group Traceback \(most recent call last\):$/,
  read({ lines, at }) {
    const end = skipLines(lines, at + 1, GUTTER);
    const inner = lines.slice(at + 1, end).map((line) => line.replace(GUTTER, ""));
    const findings: Finding[] = [];
    for (let next = 0; next < inner.length; next++) {
      if (!FRAME.test(inner[next] ?? "")) continue;
      const traceback = readTraceback(inner, next);
      findings.push(toFinding("error", traceback.chain));
      next = traceback.end - 1;
    }
    const members = findings.filter(({ chain }) => !chain[0].type?.endsWith("ExceptionGroup"));
    return { findings: members.length > 0 ? members : findings, end };
  },
};

import { toFrame } from "../../frame.ts";
import { findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";
import { findCompileError } from "../javascript/compile-error.ts";
import { single } from "../reading.ts";

const LEVEL = /^\[(?:error|warn)\] ?/;
const UNFORMATTED = /^(?:\[warn\] )?(?<file>\S+\.\w+)$/;

/** A syntax error from Prettier, whose `[error]` may have been taken for a prefix. */
export const prettierSyntax: Format = {
  language: "javascript",
  isPathAsTyped: true,
  opening: /^(?:\[error\] )?(?:[^\s:][^:]*: \w*SyntaxError: .*\(\d+:\d+\))$/,
  read({ lines, at }) {
    const end = findLine(lines, at + 1, (line) => !/^(?:\[error\] )?[\s>\d]+\|/.test(line));
    const thrown = findCompileError(lines.slice(at, end).map((line) => line.replace(LEVEL, "")));
    return thrown && single("error", thrown, end);
  },
};

/** `prettier --check` lists the files, and only then says what the list is. */
export const prettierCheck: Format = {
  language: "javascript",
  isPathAsTyped: true,
  opening: /^(?:\[warn\] )?Code style issues found in /,
  read({ lines, at, floor }) {
    const findings: Finding[] = [];
    for (let above = at - 1; above >= floor; above--) {
      const place = UNFORMATTED.exec(lines[above] ?? "")?.groups;
      if (!place) break;
      const thrown = {
        type: "prettier",
        message: `Code style issues found in ${place.file}`,
        frames: [toFrame(place)],
      };
      findings.push({ kind: "error", chain: [thrown] });
    }
    return { findings: findings.reverse(), end: at + 1 };
  },
};

import { skipLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Finding, type Format, toFinding, toReading } from "../format.ts";
import { findCompileError } from "../javascript/compile-error.ts";

const LEVEL = /^\[(?:error|warn)\] ?/;
const UNFORMATTED = /^(?:\[warn\] )?(?<file>\S+\.\w+)$/;

/** A syntax error from Prettier, whose `[error]` may have been taken for a prefix. */
export const prettierSyntax: Format = {
  isPathAsTyped: true,
  keyword: /SyntaxError/,
  opening: /^(?:\[error\] )?(?:[^\s:][^:]*: \w*SyntaxError: .*\(\d+:\d+\))$/,
  read({ lines, at }) {
    const end = skipLines(lines, at + 1, /^(?:\[error\] )?[\s>\d]+\|/);
    const thrown = findCompileError(lines.slice(at, end).map((line) => line.replace(LEVEL, "")));
    return thrown && toReading("error", thrown, end);
  },
};

/** `prettier --check` lists the files, and only then says what the list is. */
export const prettierCheck: Format = {
  isPathAsTyped: true,
  opening: /^(?:\[warn\] )?Code style issues found in /,
  read({ lines, at, floor }) {
    const findings: Finding[] = [];
    for (let above = at - 1; above >= floor; above--) {
      const place = UNFORMATTED.exec(lines[above] ?? "")?.groups;
      if (!place) break;
      const message = `Code style issues found in ${place.file}`;
      findings.push(toFinding("error", { type: "prettier", message, frames: [toFrame(place)] }));
    }
    return { findings: findings.reverse(), end: at + 1 };
  },
};

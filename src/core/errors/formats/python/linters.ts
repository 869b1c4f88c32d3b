import { type Groups, skipLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Finding, type Format, toFinding } from "../format.ts";

const RULE = /(?<code>[A-Z]{1,5}\d{3,4}|invalid-syntax|SyntaxError):? (?:\[\*\] )?(?<text>.+)/.source;
const ARROW = /^ *--> (?<file>.+\.(?:pyi?|ipynb)):(?<line>\d+):(?<column>\d+)$/;
const GROUPED = new RegExp(String.raw`^ +(?<line>\d+):(?<column>\d+) +${RULE}`);
const EXCERPT = /^(?:\s*\d* [|+-]|help: )/;
/** pylint's conventions, refactorings and warnings, and pycodestyle's warnings. */
const MINOR = /^[CRW]\d{4}$|^W\d{3}$/;
const PYLINT_SYMBOL = / \([a-z-]+\)$/;

/** flake8, pylint and Ruff's concise report. */
export const lintLine: Format = {
  keyword: /\.pyi?:(?:\d|$)/,
  opening: new RegExp(String.raw`^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.pyi?):(?<line>\d+):(?<column>\d+): ${RULE}`),
  read: ({ at, groups }) => ({ findings: [toLintFinding(groups)], end: at + 1 }),
};

export const ruffFull: Format = {
  opening: new RegExp(`^${RULE}`),
  read({ lines, at, groups }) {
    const place = ARROW.exec(lines[at + 1] ?? "")?.groups;
    if (!place) return undefined;
    return { findings: [toLintFinding({ ...groups, ...place })], end: skipLines(lines, at + 2, EXCERPT) };
  },
};

export const ruffGrouped: Format = {
  keyword: /\.pyi?:(?:\d|$)/,
  opening: /^(?<file>\S+\.pyi?):$/,
  read({ lines, at, groups: { file } }) {
    const end = skipLines(lines, at + 1, GROUPED);
    const findings = lines.slice(at + 1, end).map((row) => toLintFinding({ file, ...GROUPED.exec(row)?.groups }));
    return findings.length > 0 ? { findings, end } : undefined;
  },
};

function toLintFinding({ code = "", text = "", ...place }: Groups): Finding {
  // Ruff took over flake8's rules and their words, but starts them with a capital.
  const message = text.replace(PYLINT_SYMBOL, "").replace(/^[a-z]/, (letter) => letter.toUpperCase());
  return toFinding(MINOR.test(code) ? "warning" : "error", { type: code, message, frames: [toFrame(place)] });
}

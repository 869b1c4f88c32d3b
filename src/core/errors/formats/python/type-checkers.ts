import { findBlockEnd, findLine, matchLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const MYPY_CODE = /(?:^| )\[(?<code>[a-z][a-z-]*)\]$/;
/** An unindented note is advice, which changes with the version. An indented one gives details of the error. */
const PARTICULAR = /: note: {5}(?<text>[\w, ]+)$/;
const NOT_WRAPPED = /^\s|\.pyi?:\d/;
const PYRIGHT_RULE = / \((?<rule>report\w+)\)$/m;
const MAX_WRAPPED_LINES = 6;

export const mypy: Format = {
  keyword: /\.pyi?:(?:\d|$)/,
  opening:
    /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.pyi?):(?<line>\d+)(?::(?<column>\d+)(?::\d+:\d+)?)?: error:(?<rawMessage>.*)/,
  read({ lines, at, groups }) {
    const end = findWrapEnd(lines, at);
    const rawMessage = [groups.rawMessage, ...lines.slice(at + 1, end)].join(" ");
    const type = MYPY_CODE.exec(rawMessage)?.groups?.code;
    const last = findLine(lines, end, (line) => !line.includes(": note: "), end + MAX_WRAPPED_LINES);
    const particulars = matchLines(lines.slice(end, last), PARTICULAR).map(({ text }) => text);
    const message = [rawMessage.replace(MYPY_CODE, "").trim(), ...particulars].join("\n");
    return toReading("error", { type, message, frames: [toFrame(groups)] }, end);
  },
};

/** `--pretty` wraps a message, whose last word is its code. */
function findWrapEnd(lines: readonly string[], at: number): number {
  const next = findLine(lines, at + 1, NOT_WRAPPED, at + MAX_WRAPPED_LINES);
  const last = findLine(lines, at, MYPY_CODE, next);
  return last < next ? last + 1 : at + 1;
}

export const pyright: Format = {
  keyword: /\.pyi?:(?:\d|$)/,
  opening:
    /^\s*(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.pyi?):(?<line>\d+):(?<column>\d+) - (?<severity>error|warning): (?<rawMessage>.*)/,
  read({ lines, at, groups }) {
    const end = findBlockEnd(lines, at);
    const rawMessage = [groups.rawMessage, ...lines.slice(at + 1, end)].join("\n");
    const type = PYRIGHT_RULE.exec(rawMessage)?.groups?.rule;
    const thrown = { type, message: rawMessage.replace(PYRIGHT_RULE, "").trim(), frames: [toFrame(groups)] };
    return toReading(groups.severity === "error" ? "error" : "warning", thrown, end);
  },
};

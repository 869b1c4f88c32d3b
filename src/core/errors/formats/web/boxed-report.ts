import { skipLines } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { findCompileError } from "../javascript/compile-error.ts";

const DRAWING = /^(?:\s+\S|\d+ +[│|]|> +\d+ \|)/;
const RULE = /^(?<rule>[\w-]+\([\w/-]+\)): /;
const WARNING = /^\s*[!⚠] /;

/** oxlint, SWC and Sass, run on their own: a message, and under it a box drawn round the code. */
export const boxedReport: Format = {
  isBuild: true,
  opening: /^ +(?:(?:,-|╭─)\[.+:\d+:\d+ ?\]|[╷,])$/,
  read({ lines, at, floor }) {
    const text = lines[at - 1] ?? "";
    if (at === floor || text === "") return undefined;
    const end = skipLines(lines, at + 1, DRAWING);
    const thrown = findCompileError([text.replace(WARNING, ""), ...lines.slice(at, end)]);
    if (!thrown) return { findings: [], end };
    const type = RULE.exec(thrown.message)?.groups?.rule;
    // A linter has terser reports too, which show no code.
    const frames = thrown.frames.map((frame) => (type ? { ...frame, statement: undefined } : frame));
    const message = thrown.message.replace(RULE, "");
    return toReading(WARNING.test(text) ? "warning" : "error", { type, message, frames }, end);
  },
};

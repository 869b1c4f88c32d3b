import { skipBlanks } from "../../lines.ts";
import { isOwn, toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findErrorEnd, parseChain } from "./v8-stack.ts";

const CARET = /^\s*\^*$/;
const FOOTER = /^Node\.js v\d|^\(Use `node /;

/** An uncaught error: Node prints the throwing line under its place, then the error. */
export const nodeCrash: Format = {
  opening: /^(?<file>node:[\w/]+|(?:file:|[A-Za-z]:)?[/\\].*\.[cm]?[jt]sx?):(?<line>\d+)$/,
  read({ lines, at, groups }) {
    if (!CARET.test(lines[at + 2] ?? "none")) return undefined;
    const start = skipBlanks(lines, at + 3);
    const end = findErrorEnd(lines, start, FOOTER);
    const chain = parseChain(lines.slice(start, end));

    // Code that did not compile is on no stack, and a thrown string has none.
    const [{ type, frames }] = chain;
    const banner = toFrame({ ...groups, statement: lines[at + 1] });
    const isOnStack = frames.some((frame) => frame.file === banner.file);
    if (isOwn(banner) && !isOnStack && (type === "SyntaxError" || frames.length === 0)) frames.unshift(banner);
    return toReading("error", chain, end);
  },
};

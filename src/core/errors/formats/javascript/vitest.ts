import { findLine, skipLines } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { parseChain } from "./v8-stack.ts";

/** A project's label comes before the file: between bars, or in colour with a space on each side. */
const TITLE = /^ ?FAIL {2,3}\S.*?\.[cm]?[jt]sx?(?: > (?<testName>.+)| \[ .* \])$/;
const UNHANDLED = /^⎯+ (?:Unhandled Rejection|Uncaught Exception|Unhandled Error|Startup Error) ⎯+$/;
const END = /^⎯{3}|^ ?FAIL {2}|^ ?Test Files {2}/;

export const vitest: Format = {
  opening: new RegExp(`${TITLE.source}|${UNHANDLED.source}`),
  read({ lines, at, groups: { testName } }) {
    // Tests that failed with one error are listed together above it.
    const start = skipLines(lines, at + 1, TITLE);
    const end = findLine(lines, start, END);
    const chain = parseChain(lines.slice(start, end));
    return toReading("test", chain, end, { testName });
  },
};

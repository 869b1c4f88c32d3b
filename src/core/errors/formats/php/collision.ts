import { findLine, matchLines, measureIndent } from "../../lines.ts";
import type { Thrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { CLASS, toPhpFrame } from "./stack.ts";

const PEST_TITLE = /^\s*(?:FAILED {1,2}|• )(?:\w+\\)+(?<title>\w+ > .*)/;
const TYPE = new RegExp(String.raw`^ {1,4}(?<type>(?=[\w\\]*(?:\\|Error$|Exception$))${CLASS})$`);
const SITE = /^\s*at (?<file>.+\.php):(?<line>\d+)$/;
const CALLER = /^\s*\d+ {2,}(?<file>\S.*\.php):(?<line>\d+)$/;
const MARKED_CODE = /^\s*➜ +\d+▕(?<code>.*)/;
const END_OF_REPORT = /^\s*(?:─{3}|Tests: )/;
const MAX_MESSAGE_LINES = 40;

/** Pest and `artisan test`, which both print through Collision. */
export const pest: Format = {
  opening: PEST_TITLE,
  read({ lines, at, groups: { title = "" } }) {
    // The exception's class stands at the right margin.
    const [testName, type] = title.split(/ {2,}/);
    const report = readReport(lines, at, type);
    return report && toReading("test", report.thrown, report.end, { testName });
  },
};

/** An exception in an Artisan command. */
export const artisan: Format = {
  opening: TYPE,
  read({ lines, at, groups: { type } }) {
    const report = readReport(lines, at, type);
    return report && toReading("error", report.thrown, report.end);
  },
};

function readReport(lines: readonly string[], at: number, type?: string): { thrown: Thrown; end: number } | undefined {
  const site = findLine(lines, at + 1, [SITE, PEST_TITLE], at + MAX_MESSAGE_LINES);
  if (!SITE.test(lines[site] ?? "")) return undefined;
  const margin = measureIndent(lines[site] ?? "");
  const isOutside = (line: string): boolean => line !== "" && measureIndent(line) < margin;
  const end = findLine(lines, site + 1, [isOutside, END_OF_REPORT, PEST_TITLE]);
  const trace = lines.slice(site, end);
  const statement = matchLines(trace, MARKED_CODE).find(({ code }) => code)?.code;
  const places = matchLines(trace, SITE, CALLER);
  const frames = places.map((place, depth) => toPhpFrame(depth === 0 ? { ...place, statement } : place));
  const messageLines = lines.slice(at + 1, site).map((line) => line.trim());
  return { thrown: { type, message: messageLines.filter(Boolean).join("\n"), frames }, end };
}

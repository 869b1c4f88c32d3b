import { findLine, indentOf } from "../../log/lines.ts";
import type { Thrown } from "../../recognition.ts";
import type { Format } from "../format.ts";
import { CLASS, toPhpFrame } from "./stack.ts";
import { PHP_WORDING } from "./wording.ts";

const PEST_TITLE = /^\s*(?:FAILED {1,2}|• )(?:\w+\\)+(?<title>\w+ > .*)/;
const TYPE = new RegExp(String.raw`^ {1,4}(?<type>(?=[\w\\]*(?:\\|Error$|Exception$))${CLASS})$`);
const SITE = /^\s*at (?<file>.+\.php):(?<line>\d+)$/;
const CALLER = /^\s*\d+ {2,}(?<file>\S.*\.php):(?<line>\d+)$/;
const MARKED_CODE = /^\s*➜ +\d+▕(?<code>.*)/;
const END_OF_REPORT = /^\s*(?:─{3}|Tests: )/;
const MAX_MESSAGE_LINES = 40;

/** Pest and `artisan test`, which both print through Collision. */
export const pest: Format = {
  language: "php",
  opening: PEST_TITLE,
  wording: PHP_WORDING,
  read({ lines, at, groups: { title = "" } }) {
    // The exception's class stands at the right margin.
    const [testName, type] = title.split(/ {2,}/);
    const report = readReport(lines, at, type);
    return report && { findings: [{ kind: "test", testName, chain: [report.thrown] }], end: report.end };
  },
};

/** An exception in an Artisan command. */
export const artisan: Format = {
  language: "php",
  opening: TYPE,
  wording: PHP_WORDING,
  read({ lines, at, groups: { type } }) {
    const report = readReport(lines, at, type);
    return report && { findings: [{ kind: "error", chain: [report.thrown] }], end: report.end };
  },
};

function readReport(lines: readonly string[], at: number, type?: string): { thrown: Thrown; end: number } | undefined {
  const site = findLine(lines, at + 1, (line) => SITE.test(line) || PEST_TITLE.test(line), at + MAX_MESSAGE_LINES);
  if (!SITE.test(lines[site] ?? "")) return undefined;
  const margin = indentOf(lines[site] ?? "");
  const isOutside = (line: string): boolean => line !== "" && indentOf(line) < margin;
  const end = findLine(lines, site + 1, (line) => isOutside(line) || END_OF_REPORT.test(line) || PEST_TITLE.test(line));
  const trace = lines.slice(site, end);
  const statement = trace.map((line) => MARKED_CODE.exec(line)?.groups?.code).find(Boolean);
  const places = trace
    .map((line) => (SITE.exec(line) ?? CALLER.exec(line))?.groups)
    .filter((groups) => groups !== undefined);
  const frames = places.map((place, depth) => toPhpFrame(depth === 0 ? { ...place, statement } : place));
  const said = lines.slice(at + 1, site).map((line) => line.trim());
  return { thrown: { type, message: said.filter(Boolean).join("\n"), frames }, end };
}

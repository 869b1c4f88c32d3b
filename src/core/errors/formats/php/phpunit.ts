import { findLine, matchLines, skipLines, splitAt, takeUntil } from "../../lines.ts";
import type { Thrown } from "../../thrown.ts";
import { type Chain, type Format, parseTypedMessage, toReading } from "../format.ts";
import { CLASS, toPhpFrame } from "./stack.ts";

const TITLE = /^\d+\) (?:\w+\\)*(?<test>\w+::\w+)(?: with data set .*|#\d+.*|@.*)?$/;
const END_OF_SECTION = /^(?:--|FAILURES!|ERRORS!|WARNINGS!|OK, but .*|There (?:was|were) \d+ .*:|Tests: \d.*)$/;
const PLACE = /^(?<file>(?:[A-Za-z]:|phar:)?[^\s:][^:]*(?:\.php|phpunit)):(?<line>\d+)$/;
const DIFF_HEADING = /^(?:--- Expected|\+\+\+ Actual|@@ @@)$/;
const GUTTER = /^\s+[│├┐┴] ?/;
const TESTDOX_CLASS = /^(?<title>[A-Z][\w ]*?)(?: \([\w\\]+\))?$/;
const TYPE_FIRST = new RegExp(`^(?<type>(?=[\\w\\\\]*(?:\\\\|Error|Exception))${CLASS}):(?: (?<message>.*)|$)`);
const MAX_TESTS_IN_CLASS = 300;

export const phpunit: Format = {
  opening: TITLE,
  read({ lines, at, groups: { test } }) {
    const end = findLine(lines, at + 1, [TITLE, END_OF_SECTION]);
    return toReading("test", parseReport(lines.slice(at + 1, end)), end, { testName: test });
  },
};

/** Tests that did not fail are listed in the same form as those that did. */
export const phpunitNotFailures: Format = {
  opening: /^There (?:was|were) \d+ (?:skipped|incomplete|risky) tests?:$/,
  read: ({ lines, at }) => ({ findings: [], end: findLine(lines, at + 1, END_OF_SECTION) }),
};

/** TestDox turns names into prose. They are turned back, so that a test has one name in either report. */
export const phpunitTestdox: Format = {
  opening: /^ ✘ (?<title>.+?)(?: with data set .*)?(?: \[[\d.]+ ms\])?$/,
  read({ lines, at, groups: { title = "" } }) {
    const end = skipLines(lines, at + 1, GUTTER);
    if (end === at + 1) return undefined;
    const heading = lines.slice(Math.max(0, at - MAX_TESTS_IN_CLASS), at).findLast((line) => /^\S/.test(line));
    const owner = TESTDOX_CLASS.exec(heading ?? "")?.groups?.title ?? "";
    const testName = `${toPascalCase(owner)}Test::test${toPascalCase(title)}`;
    const report = lines.slice(at + 1, end).map((line) => line.replace(GUTTER, ""));
    return toReading("test", parseReport(report), end, { testName });
  },
};

function parseReport(lines: readonly string[]): Chain {
  const [error, ...causes] = splitAt(lines, /^Caused by$/);
  return [parseLink(error), ...causes.map(parseLink)];
}

function parseLink(lines: readonly string[]): Thrown {
  const messageLines = takeUntil(lines, 0, PLACE).filter((line) => line !== "" && !DIFF_HEADING.test(line));
  return parseTypedMessage(messageLines, TYPE_FIRST, matchLines(lines, PLACE).map(toPhpFrame));
}

function toPascalCase(prose: string): string {
  return prose.replace(/(?:^| )(\w)/g, (_, initial: string) => initial.toUpperCase());
}

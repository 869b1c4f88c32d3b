import { findLine } from "../../log/lines.ts";
import type { Thrown } from "../../recognition.ts";
import type { Chain, Format } from "../format.ts";
import { toException, toPhpFrame } from "./stack.ts";
import { PHP_WORDING } from "./wording.ts";

const TITLE = /^\d+\) (?:\w+\\)*(?<test>\w+::\w+)(?: with data set .*|#\d+.*|@.*)?$/;
const END_OF_SECTION = /^(?:--|FAILURES!|ERRORS!|WARNINGS!|OK, but .*|There (?:was|were) \d+ .*:|Tests: \d.*)$/;
const PLACE = /^(?<file>(?:[A-Za-z]:|phar:)?[^\s:][^:]*(?:\.php|phpunit)):(?<line>\d+)$/;
const DIFF_HEADING = /^(?:--- Expected|\+\+\+ Actual|@@ @@)$/;
const GUTTER = /^\s+[│├┐┴] ?/;
const TESTDOX_CLASS = /^(?<title>[A-Z][\w ]*?)(?: \([\w\\]+\))?$/;
const MAX_TESTS_IN_CLASS = 300;

export const phpunit: Format = {
  language: "php",
  opening: TITLE,
  wording: PHP_WORDING,
  read({ lines, at, groups: { test } }) {
    const end = findLine(lines, at + 1, (line) => TITLE.test(line) || END_OF_SECTION.test(line));
    return { findings: [{ kind: "test", testName: test, chain: parseReport(lines.slice(at + 1, end)) }], end };
  },
};

/** Tests that did not fail are listed in the same form as those that did. */
export const phpunitNotFailures: Format = {
  language: "php",
  opening: /^There (?:was|were) \d+ (?:skipped|incomplete|risky) tests?:$/,
  read: ({ lines, at }) => ({ findings: [], end: findLine(lines, at + 1, (line) => END_OF_SECTION.test(line)) }),
};

/** TestDox turns names into prose. They are turned back, so that a test has one name in either report. */
export const phpunitTestdox: Format = {
  language: "php",
  opening: /^ ✘ (?<title>.+?)(?: with data set .*)?(?: \[[\d.]+ ms\])?$/,
  wording: PHP_WORDING,
  read({ lines, at, groups: { title = "" } }) {
    const end = findLine(lines, at + 1, (line) => !GUTTER.test(line));
    if (end === at + 1) return undefined;
    const heading = lines.slice(Math.max(0, at - MAX_TESTS_IN_CLASS), at).findLast((line) => /^\S/.test(line));
    const owner = TESTDOX_CLASS.exec(heading ?? "")?.groups?.title ?? "";
    const testName = `${pascalCase(owner)}Test::test${pascalCase(title)}`;
    const report = lines.slice(at + 1, end).map((line) => line.replace(GUTTER, ""));
    return { findings: [{ kind: "test", testName, chain: parseReport(report) }], end };
  },
};

function parseReport(lines: readonly string[]): Chain {
  const links: string[][] = [[]];
  for (const line of lines) {
    if (line === "Caused by") links.push([]);
    else if (line !== "" && !DIFF_HEADING.test(line)) links.at(-1)?.push(line);
  }
  const [error = [], ...causes] = links;
  return [parseLink(error), ...causes.map(parseLink)];
}

function parseLink(lines: readonly string[]): Thrown {
  const places = lines.map((line) => PLACE.exec(line)?.groups).filter((groups) => groups !== undefined);
  return toException(
    lines.slice(
      0,
      findLine(lines, 0, (line) => PLACE.test(line)),
    ),
    places.map(toPhpFrame),
  );
}

function pascalCase(prose: string): string {
  return prose.replace(/(?:^| )(\w)/g, (_, initial: string) => initial.toUpperCase());
}

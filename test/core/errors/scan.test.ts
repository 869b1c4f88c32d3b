import { expect, test } from "vitest";
import { FORMATS } from "../../../src/core/errors/formats/index.ts";
import { cleanLines } from "../../../src/core/errors/log/unwrap.ts";
import { selectFormats } from "../../../src/core/errors/scan.ts";
import { printable } from "../../../src/core/text/printable.ts";
import { allCases } from "./corpus.ts";

test("no opening or keyword has a flag or a back-reference, which joining them would break", () => {
  const patterns = FORMATS.flatMap(({ opening, keyword }) => (keyword ? [opening, keyword] : [opening]));
  expect(patterns.filter(({ flags, source }) => flags !== "" || /\\(?:k<|[1-9])/.test(source))).toEqual([]);
});

test("on every line of the corpus, each format that opens there is selected, in order", () => {
  const lines = new Set(allCases.flatMap(({ text }) => cleanLines(printable(text))));
  const listOpenings = (formats, line) =>
    formats
      .filter(({ opening }) => opening.test(line))
      .map(({ opening }) => opening.source)
      .join();
  expect(lines.size).toBeGreaterThan(10_000);
  expect([...lines].filter((line) => listOpenings(selectFormats(line), line) !== listOpenings(FORMATS, line))).toEqual(
    [],
  );
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { FORMATS } from "../../../src/core/errors/formats/index.ts";
import { cleanLines } from "../../../src/core/errors/log/lines.ts";
import { cluesOf } from "../../../src/core/patterns/clues.ts";
import { Sieve } from "../../../src/core/patterns/sieve.ts";
import { printable } from "../../../src/core/text/printable.ts";
import { allCases } from "../errors/corpus.ts";

test.each([
  [/^panic: .+/, ["\npanic: "]],
  [/.+\.(?:kt|java):\d+/, [".kt:0", ".java:0"]],
  [/colou?r/, ["color", "colour"]],
  [/(?=.* FAILED$)\w+/, [" FAILED\n"]],
  [/(?!FAILED)\w+/, [""]],
  [/failed/i, [""]],
])("a line that matches %s holds one of %j", (pattern, clues) => {
  expect(cluesOf(pattern).map((clue) => clue.slice(0, 8))).toEqual(clues.map((clue) => clue.slice(0, 8)));
});

test("whatever the pattern, a line that matches it is never sieved out", () => {
  const { sequence } = fc.letrec((tie) => ({
    atom: fc.oneof(
      { depthSize: "small" },
      fc.constantFrom("a", "b", "1", "é", "\\d", ".", "[ab]", "[^a]"),
      fc.array(tie("sequence"), { minLength: 1, maxLength: 2 }).map((branches) => `(?:${branches.join("|")})`),
    ),
    part: fc.oneof(
      {
        weight: 5,
        arbitrary: fc.tuple(tie("atom"), fc.constantFrom("", "", "?", "+", "*", "{2}")).map((pair) => pair.join("")),
      },
      fc.constantFrom("^", "$", "\\b", "(?=ab)", "(?!a)", "(?<=b1)"),
    ),
    sequence: fc.array(tie("part"), { maxLength: 4 }).map((parts) => parts.join("")),
  }));
  const lines = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "1", "2", "é"), maxLength: 5 }), {
    minLength: 40,
    maxLength: 40,
  });

  const holds = (source: string, texts: string[]) => {
    const pattern = new RegExp(source);
    const sieve = new Sieve([pattern], (each) => each, 0);
    expect(texts.filter((line) => pattern.test(line) && sieve.candidates(line).length === 0)).toEqual([]);
  };
  fc.assert(fc.property(sequence, lines, holds), { seed: 1, numRuns: 1_500 });
});

test("on every line of the corpus it keeps each format that opens there, in order", () => {
  const sieve = new Sieve(FORMATS, ({ opening }) => opening, 0);
  const lines = new Set(allCases.flatMap(({ text }) => cleanLines(printable(text))));
  const opened = (formats, line) =>
    formats
      .filter(({ opening }) => opening.test(line))
      .map(({ opening }) => opening.source)
      .join();
  expect([...lines].filter((line) => opened(sieve.candidates(line), line) !== opened(FORMATS, line))).toEqual([]);
});

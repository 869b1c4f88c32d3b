import { expect, test } from "vitest";
import { scoreLocations, scorePairs } from "../../../scripts/eval/score.ts";
import { buildGist, scoreLikeness } from "../../../src/core/errors/likeness.ts";
import { MAX_ERRORS, recognise } from "../../../src/core/errors/recognise.ts";
import { allCases, plainCases, sets } from "./corpus.ts";

const shareWrong = ({ wrong, total }) => wrong.length / total;

test("the whole corpus meets the targets", () => {
  const { sameBug, lookAlike } = scorePairs(allCases);
  expect(shareWrong(sameBug)).toBeLessThanOrEqual(0.03);
  expect(shareWrong(lookAlike)).toBeLessThanOrEqual(0.01);
  expect(shareWrong(scoreLocations(allCases))).toBeLessThanOrEqual(0.05);
});

test.each(["errors", "long-logs", "native-system"])("no case of %s is split, merged or misplaced", (name) => {
  const { sameBug, lookAlike } = scorePairs(sets[name]);
  expect(
    [...sameBug.wrong, ...lookAlike.wrong, ...scoreLocations(sets[name]).wrong].flat().map(({ id }) => id),
  ).toEqual([]);
});

test.each(sets["long-logs"])("$id yields its failures and none of the noise", ({ text, failures = 0 }) => {
  expect(recognise(text).errors).toHaveLength(Math.min(failures, MAX_ERRORS));
});

test("nothing in the corpus is mistaken for a credential or for personal data", () => {
  const quotesRow = (line: string) => /^DETAIL: {2}(?:Key|Failing row)|Duplicate entry/.test(line);
  const lines = allCases.flatMap(({ text }) => recognise(text).redacted.split("\n"));
  expect(lines.filter((line) => line.includes("[REDACTED]") && !quotesRow(line))).toEqual([]);
});

test("each error's message line, pasted alone, is near that error", () => {
  const lost = plainCases.filter(({ text }) => {
    const [error] = recognise(text).errors;
    const [said] = error.message.split("\n");
    const printed = recognise(text)
      .redacted.split("\n")
      .findLast((line) => /\w/.test(said) && line.trimEnd().endsWith(said));
    return [error.headline, printed ?? error.headline].some(
      (line) => scoreLikeness(buildGist(recognise(line).errors[0]), buildGist(error)) === 0,
    );
  });
  expect(lost.map(({ id }) => id)).toEqual([]);
});

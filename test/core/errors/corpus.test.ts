import { describe, expect, test } from "vitest";
import { MAX_ERRORS, recognise } from "../../../src/core/errors/recognise.ts";
import { allCases, type Case, longLogs, parsedCases } from "./corpus.ts";

function score(cases: Case[]) {
  const rows = cases.map((each) => ({ ...each, error: recognise(each.text).errors[0] }));
  const pairs = rows.flatMap((a, index) =>
    rows
      .slice(index + 1)
      .filter((b) => a.family === b.family)
      .map((b) => ({ sameBug: a.group === b.group, equal: a.error.signature === b.error.signature })),
  );
  const share = (some: typeof pairs) => some.filter(({ equal }) => equal).length / some.length;
  const misplaced = rows.filter(({ error, root, file, line }) => {
    const [first] = error.locations;
    return first ? first.line !== line || first.file.replace(`${root}/`, "") !== file : file !== null;
  });
  return {
    recall: share(pairs.filter(({ sameBug }) => sameBug)),
    falseMerges: share(pairs.filter(({ sameBug }) => !sameBug)),
    misplaced: misplaced.map(({ id }) => id),
  };
}

describe("the corpus", () => {
  test("one bug has one signature, a look-alike has another, and the first location is right", () => {
    expect(score([...parsedCases, ...longLogs])).toMatchObject({ recall: 1, falseMerges: 0, misplaced: [] });
  });

  test("the fallback holds up in languages that have no format", () => {
    const { recall, falseMerges } = score(allCases.filter((each) => !parsedCases.includes(each)));
    expect(recall).toBeGreaterThan(0.9);
    expect(falseMerges).toBeLessThan(0.1);
  });

  test.each(longLogs)("$id yields its failures and none of the noise", ({ text, failures = 0 }) => {
    expect(recognise(text).errors).toHaveLength(Math.min(failures, MAX_ERRORS));
  });

  test("nothing in it is mistaken for a credential", () => {
    expect(allCases.filter(({ text }) => recognise(text).redacted.includes("[REDACTED]"))).toEqual([]);
  });
});

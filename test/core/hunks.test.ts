import fc from "fast-check";
import { expect, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { adaptsTo, applyHunks, joinMoves, rebase, splitIntoHunks } from "../../src/core/fixes/hunks.ts";
import { shrink } from "../../src/core/fixes/shrink.ts";
import { changesExpectation } from "../../src/core/fixes/substance.ts";

const text = (...lines: string[]) => lines.map((line) => `${line}\n`).join("");

test("all of a change's hunks give the new text, and none the old", () => {
  const line = fc.constantFrom("total(a);\n", "total(b);\n", "  total(a);\n", "// why\n", "\n", "print(a)\n", "}\r\n");
  const file = fc.tuple(fc.array(line, { maxLength: 12 }), fc.constantFrom("", "total(a);"));
  fc.assert(
    fc.property(file, file, (a, b) => {
      const [before, after] = [a, b].map((parts) => parts.flat().join(""));
      expect([applyHunks(before, splitIntoHunks(before, after).flat()), applyHunks(before, [])]).toEqual([
        after,
        before,
      ]);
    }),
    { seed: 19, numRuns: 2_000 },
  );
});

test.each([
  ["neighbouring lines", ["limit = 10", "return a - b"], ["limit = 20", "return a + b"], [1, 1]],
  ["a line added above", ["return a - b"], ["track(user)", "return a + b"], [1, 1]],
  ["a print between two edits", ["x = rate()", "return a - b"], ["x = tax()", "print(x)", "return a + b"], [1, 1, 1]],
  ["a print among new lines", [], ["if (!a) return;", "console.log(a);"], [1, 1]],
  ["a comment, which stays with its line", ["return a - b"], ["// Adds.", "return a + b"], [2]],
  ["a block put around a line, which stays whole", ["run()"], ["try {", "  run()", "} catch {}"], [3]],
])("hunks of %s", (_, before, after, sizes) => {
  const hunks = splitIntoHunks(text("top", ...before, "end"), text("top", ...after, "end")).flat();
  expect(hunks.map(({ added }) => added.length)).toEqual(sizes);
});

test("a line that moved is one hunk", () => {
  const [before, after] = [text("send(user)", "a", "b", "c", "load()"), text("a", "x", "c", "load()", "send(user)")];
  const groups = joinMoves(splitIntoHunks(before, after).flat());
  expect(groups.map((group) => group.length)).toEqual([1, 2]);
});

test.each([
  [true, 0, ["const WIDTH = 12;"], []],
  [true, 0, ["const WIDTH = 12;"], ["const WIDTH = 0;"]],
  [false, 30, ["const WIDTH = 12;"], []],
  [false, 0, ["const HEIGHT = 12;"], ["const HEIGHT = 14;"]],
  [false, 0, [], ["track(WIDTH);"]],
  [false, 0, ["const code = read(name);"], ["const code = load(name);"]],
])("adapts to the fix: %s, case %#", (wanted, at, removed, added) => {
  const fix = { at: 2, removed: ["return code.slice(0, WIDTH);"], added: ["return code;"] };
  expect(adaptsTo({ at, removed, added }, fix)).toBe(wanted);
});

test("a change moves to another version of its file, unless that differs in the same lines", () => {
  const [before, after] = [text("mine", "bug", "end"), text("mine", "fix", "end")];
  expect(rebase(before, after, text("bug", "theirs", "end"))).toBe(text("fix", "theirs", "end"));
  expect(rebase(before, after, text("mine", "end"))).toBeUndefined();
});

test("shrinking keeps exactly what is needed, though other items need each other", async () => {
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray([...Array(30).keys()], { minLength: 30 }), fc.nat(3), async (items, more) => {
      const needed = [...Array(more + 1).keys()];
      let tries = 0;
      const kept = await shrink(items, [], async (some) => {
        tries++;
        const isWhole = some.includes(10) === some.includes(11) && (!some.includes(12) || some.includes(13));
        return isWhole && needed.every((item) => some.includes(item));
      });
      expect(kept.toSorted()).toEqual(needed);
      expect(tries).toBeLessThan(120);
    }),
    { seed: 19, numRuns: 100 },
  );
});

const MISMATCH = "AssertionError: expected -1 to be 5\n    at /app/sum.test.js:3:1";
const CRASH = "TypeError: Cannot read properties of undefined (reading 'id')\n    at /app/sum.test.js:3:1";
const SUITE = 'const want = { sum: 5 };\ntest("adds", () => {\n  expect(sum(2, 3)).toBe(want.sum);\n});\n';

test.each([
  [true, "sum.test.js", SUITE, "5", "-1", MISMATCH],
  [true, "sum.test.js", SUITE, "toBe(want.sum)", "toBeDefined()", MISMATCH],
  [true, "sum.test.js", SUITE, "sum(2, 3)).toBe(want.sum)", "() => sum(2, 3)).toThrow()", CRASH],
  [true, "src/__snapshots__/a.test.js.snap", "exports[`a`] = `5`;\n", "5", "-1", MISMATCH],
  [true, "test/fixtures/out/sum.json", '{"sum": 5}\n', "5", "-1", MISMATCH],
  [true, "tests/unit/cases.py", "CASES = [(2, 3, 5)]\n", "5", "-1", MISMATCH],
  [true, "src/lib.rs", "#[test]\nfn adds() {\n    assert_eq!(sum(2, 3), 5);\n}\n", "5", "-1", MISMATCH],
  [true, "sum.py", '"""\n>>> add(2, 3)\n5\n"""\n', "5", "-1", MISMATCH],
  [false, "sum.test.js", SUITE, "const", 'import { sum } from "./sum.js";\nconst', CRASH],
  [false, "sum.test.js", SUITE, "expect(sum", "expect(await sum", MISMATCH],
  [false, "sum.test.js", SUITE, "test(", "beforeEach(() => reset());\ntest(", MISMATCH],
  [false, "sum.test.js", SUITE, "sum(2, 3)", "sum(user, 2, 3)", CRASH],
  [false, "test/helpers.js", "export const last = (a) => a[a.length];\n", "length", "length - step", MISMATCH],
  [false, "src/sum.py", "def add(a):\n    assert a > 0\n", ">", ">=", MISMATCH],
  [false, "src/sum.js", "export const limit = 5;\n", "5", "6", MISMATCH],
])("is an expectation: %s, in %s, case %#", (wanted, path, before, from, to, error) => {
  const change = { path, before, after: before.replace(from, to) };
  expect(changesExpectation(change, recognise(error).errors[0])).toBe(wanted);
});

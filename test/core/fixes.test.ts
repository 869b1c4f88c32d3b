import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyChanges } from "../../src/core/fixes/apply.ts";
import { unifiedDiff } from "../../src/core/fixes/diff.ts";
import { repeatsEarlierFix } from "../../src/core/memory/advice.ts";
import { findNearest } from "../../src/core/text/nearest.ts";

const change = (old_string: string, new_string: string, place = {}) => ({
  file: "a.js",
  old_string,
  new_string,
  ...place,
});

test("whatever lines repeat, each edit is unique when its turn comes, and the edits and the diff agree", () => {
  const line = fc.constantFrom("a();", "b();", "}", "", "  a();", "$&");
  fc.assert(
    fc.property(
      fc.array(line, { minLength: 1, maxLength: 12 }),
      fc.uniqueArray(fc.nat(11), { minLength: 1 }),
      (lines, picks) => {
        const before = `start\n${lines.join("\n")}\n`;
        const changes = picks
          .filter((at) => at < lines.length)
          .map((at) =>
            lines[at] ? change(lines[at], "a(); b();", { line: at + 2 }) : change("", "b();\n", { line: at + 2 }),
          );
        fc.pre(changes.length > 0);
        const { after, edits } = applyChanges(before, changes);

        let text = before;
        for (const { old_string, new_string } of edits) {
          expect(before.split(old_string)).toHaveLength(2);
          expect(text.split(old_string)).toHaveLength(2);
          text = text.replace(old_string, () => new_string);
        }
        expect(text).toBe(after);
        expect(applyPatch(before, unifiedDiff("a.js", before, after))).toBe(after);
      },
    ),
    { seed: 6, numRuns: 300 },
  );
});

test("a place picks the whole word nearest to its column", () => {
  const { after } = applyChanges("subtotl + totl + totl\n", [change("totl", "total", { line: 1, column: 18 })]);
  expect(after).toBe("subtotl + totl + total\n");
});

test.each([
  ["is not in a.js", [change("c", "d")]],
  ["is not unique", [change("a", "d")]],
  ["is not at line 3", [change("a", "d", { line: 3 })]],
  ["overlap", [change("a\nb", "d"), change("b", "e")]],
  ["changes nothing", [change("b", "b")]],
])("an edit is refused when it %s", (reason, changes) => {
  expect(() => applyChanges("a\na\nb\n", changes)).toThrow(reason);
});

test.each([
  ["totl", ["total", "items"], "total"],
  ["cuont", ["count"], "count"],
  ["user_id", ["userId"], "userId"],
  ["row2", ["row1"], undefined],
  ["sum", ["num"], undefined],
  ["bars", ["bats", "cars"], undefined],
  ["format", ["formatPrice"], undefined],
])("the nearest to %s among %j is %s", (name, candidates, meant) => {
  expect(findNearest(name, candidates)).toBe(meant);
});

test("a fix repeats another by its change or its command, whatever its words", () => {
  const fix = { text: "Guard it.", edits: [change("  return a.b;", "  return a?.b;")] };
  expect(repeatsEarlierFix(fix, ["Other words.\n-  return a.b;\n+  return a?.b;"])).toBe(true);
  expect(repeatsEarlierFix(fix, ["```js\nreturn a?.b;\n```"])).toBe(true);
  expect(repeatsEarlierFix(fix, ["Guard it.\n-  return a.b;\n+  return a && a.b;"])).toBe(false);
  expect(repeatsEarlierFix({ text: "Install.", command: "npm install" }, ["Run `npm install`"])).toBe(true);
  expect(repeatsEarlierFix({ text: "Install.", command: "npm install" }, ["npm install left-pad"])).toBe(false);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { applyChanges } from "../../src/core/fixes/apply.ts";
import { unifiedDiff } from "../../src/core/fixes/diff.ts";
import { detectPresence, parseChanges, parseFilePatches } from "../../src/core/fixes/presence.ts";
import { classifyChange } from "../../src/core/fixes/substance.ts";

const text = (lines: string[]) => `${lines.join("\n")}\n`;
const found = (before: string[], after: string[], now: string[]) =>
  detectPresence(parseFilePatches(unifiedDiff("a.js", text(before), text(after))), new Map([["a.js", now]]));

test("any fix is absent before it, present after it, and turns into edits that make it", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom("keep", "drop", "add", "swap"), { minLength: 1, maxLength: 14 }), (steps) => {
      const before = ["start();", ...steps.flatMap((step, at) => (step === "add" ? [] : `old${at}();`))];
      const after = [
        "start();",
        ...steps.flatMap((step, at) => (step === "drop" ? [] : `${step === "keep" ? "old" : "new"}${at}();`)),
      ];
      fc.pre(steps.some((step) => step !== "keep"));
      expect(found(before, after, before)).toEqual({ presence: "absent", applies: true });
      expect(found(before, after, after)).toEqual({ presence: "present" });
      expect(applyChanges(text(before), parseChanges(unifiedDiff("a.js", text(before), text(after)))).after).toBe(
        text(after),
      );
    }),
    { seed: 7, numRuns: 400 },
  );
});

test.each([
  ["moved down and indented", ["x();", "  one();", "  fixed();", "  three();"], { presence: "present" }],
  ["among other lines", ["uno();", "fixed();", "tres();"], { presence: "present" }],
  ["not made, among other lines", ["uno();", "broken();", "tres();"], { presence: "absent", applies: false }],
  ["rewritten", ["one();", "otherwise();", "three();"], { presence: "drifted" }],
])("a fix that is %s", (_, now, wanted) => {
  expect(found(["one();", "broken();", "three();"], ["one();", "fixed();", "three();"], now)).toEqual(wanted);
});

test("a fix of indentation alone, or a line that a neighbour has too, is not taken for present", () => {
  const [broken, mended] = [
    ["if a:", "go()", "end()"],
    ["if a:", "    go()", "end()"],
  ];
  expect([broken, mended].map((now) => found(broken, mended, now).presence)).toEqual(["absent", "present"]);
  const now = ["other() {", "guard();", "}", "changed();", "total() {", "sum();"];
  expect(found(["top();", "total() {", "sum();"], ["top();", "total() {", "guard();", "sum();"], now).presence).toBe(
    "absent",
  );
});

const JS_TEST = 'test("a", () => {\n  expect(sum()).toBe(3);\n});\n';
const PY_TEST = "def test_a():\n    assert total() == 3\n";
const RUST = "fn one() -> u8 { 1 }\n#[test]\nfn works() {\n    assert_eq!(one(), 2);\n}\n";

test.each([
  ["silencing", "a.test.js", JS_TEST, undefined],
  ["silencing", "a.test.js", JS_TEST, JS_TEST.replace("test(", "test.skip(")],
  ["silencing", "a.test.js", JS_TEST, `/*\n${JS_TEST}*/\n`],
  ["silencing", "a.test.js", JS_TEST, JS_TEST.replace("  expect", "  // expect")],
  ["silencing", "a.test.js", JS_TEST, JS_TEST.replace("  expect", "  return;\n  expect")],
  ["silencing", "test_a.py", PY_TEST, `import pytest\n@pytest.mark.xfail\n${PY_TEST}`],
  ["silencing", "test_a.py", PY_TEST, PY_TEST.replace("test_a", "off_test_a")],
  ["silencing", "check.py", PY_TEST, "def test_a():\n    pass\n"],
  ["silencing", "a_test.go", "func TestA(t *testing.T) {\n}\n", "func TestA(t *testing.T) {\n\tt.Skip()\n}\n"],
  ["silencing", "src/lib.rs", RUST, RUST.replace("#[test]", "#[test]\n#[ignore]")],
  ["silencing", "src/lib.rs", RUST, "fn one() -> u8 { 1 }\n"],
  ["silencing", "package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "jest || true"}}'],
  ["silencing", "package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "exit 0"}}'],
  ["silencing", "check.sh", "set -e\nnode main.mjs\n", "set -e\n# node main.mjs\n"],
  ["inert", "README.md", "a\n", "b\n"],
  ["inert", "a.py", "a = 1\n", "# one\na = 1\n\n"],
  ["real", "a.ts", "a();\n", "// @ts-expect-error\na();\n"],
  ["real", "a.test.js", JS_TEST, JS_TEST.replace("3", "4")],
  ["real", "a.test.js", `import "gone";\n${JS_TEST}`, JS_TEST],
  ["real", "src/lib.rs", RUST, RUST.replace("{ 1 }", "{ 2 }")],
  ["real", "src/page.js", "load();\n", "load({ skip: true });\n"],
  ["real", "pkg/__init__.py", undefined, ""],
])("%s: %s, case %#", (substance, path, before, after) => {
  expect(classifyChange({ path, before, after })).toBe(substance);
});

import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { applyEdit } from "../../src/client/jsonc-edit.ts";

const NAMES = ["a", "b", "c"];
const gap = fc.constantFrom("", " ", "\n  ", "\r\n", " // note, one\n", "\n/* note, two */\n");
const file = fc
  .tuple(fc.subarray(NAMES), fc.array(gap, { minLength: 8, maxLength: 8 }), fc.boolean())
  .map(([names, gaps, trailingComma]) => {
    const properties = names.map((name, at) => `${gaps[2 * at]}"${name}": {"x": 1}${gaps[2 * at + 1]}`);
    return `${gaps[6]}{${properties.join(",")}${trailingComma && names.length > 0 ? "," : ""}${gaps[7]}}`;
  });

test("setting or removing a setting changes only that, and keeps every comment", () => {
  fc.assert(
    fc.property(file, fc.constantFrom(...NAMES), fc.constantFrom("new", undefined), (text, name, value) => {
      const [edited, errors] = [applyEdit(text, [[name], value]), []];
      expect(parse(edited, errors, { allowTrailingComma: true })).toEqual({ ...parse(text), [name]: value });
      expect([errors, edited.match(/note/g)]).toEqual([[], text.match(/note/g)]);
    }),
    { seed: 1, numRuns: 1_000 },
  );
});

test.each(["", "// only a comment"])("%j takes a first setting", (text) => {
  const edited = applyEdit(text, [["a", "b"], 1]);
  expect([parse(edited), edited.startsWith(text)]).toEqual([{ a: { b: 1 } }, true]);
});

import fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { appendBlock, removeBlock } from "../../src/cli/edits/edit-file.ts";
import { JSONC } from "../../src/cli/edits/formats.ts";
import { emptyContainers, restoreContainers } from "../../src/cli/edits/receipts.ts";
import { applyTomlEdit } from "../../src/cli/edits/toml-edit.ts";
import { applyEdit } from "../../src/client/jsonc-edit.ts";

const RUNS = { seed: 1, numRuns: 1_000 };
const ENTRY = { command: "C:\\node.exe", args: ["mcp"] };

const gap = fc.constantFrom("", "", " ", "\n", "\n  ", "\n\t", "  \n\n", " // a, b\n", "/* c */", " /* d,\n */ ");
const container = ([open, close]: string, members) =>
  fc.tuple(members, fc.array(gap, { minLength: 7, maxLength: 7 }), fc.boolean()).map(([all, gaps, trailing]) => {
    const spaced = all.map((member, at) => gaps[2 * at] + member + gaps[2 * at + 1]);
    return `${open}${spaced.join(",")}${trailing && all.length > 0 ? "," : ""}${gaps[6]}${close}`;
  });
const holding = (name: string, value) =>
  container(
    "{}",
    value.chain((text) => fc.shuffledSubarray(['"a":1', '"b": "//"', `"${name}": ${text}`])),
  );
const file = fc
  .tuple(
    gap,
    fc.oneof(fc.constant(""), holding("outer", holding("list", container("[]", fc.subarray(["1", "{}"]))))),
    gap,
  )
  .chain((parts) => fc.constantFrom(parts.join(""), parts.join("").replaceAll("\n", "\r\n"), parts.join("").trimEnd()));

test("a member that is added and removed leaves JSON as it was", () => {
  fc.assert(
    fc.property(file, (text) => {
      const before = JSONC.parse(text);
      const added = applyEdit(text, [["outer", "ours"], ENTRY]);
      expect(JSONC.parse(added)).toEqual({ ...before, outer: { ...before.outer, ours: ENTRY } });
      const removed = applyEdit(added, [["outer", "ours"], undefined]);
      expect(restoreContainers(removed, emptyContainers(text, ["outer"]))).toBe(text);
    }),
    RUNS,
  );
});

test("so does an item of a list", () => {
  const path = ["outer", "list"];
  fc.assert(
    fc.property(file, (text) => {
      const items = JSONC.parse(text).outer?.list ?? [];
      const added = applyEdit(text, [[...path, -1], ENTRY]);
      expect(JSONC.parse(added).outer.list).toEqual([...items, ENTRY]);
      const removed = applyEdit(added, [[...path, items.length], undefined]);
      expect(restoreContainers(removed, emptyContainers(text, path))).toBe(text);
    }),
    RUNS,
  );
});

test.each([
  ['{\n\t"a": 1 // mine\n}', '{\n\t"a": 1, // mine\n\t"b": [\n\t\t2\n\t]\n}'],
  ['{\r\n    "a": 1,\r\n}', '{\r\n    "a": 1,\r\n    "b": [\r\n        2\r\n    ],\r\n}'],
  ['{"a":1}', '{"a":1,"b":[2]}'],
])("an addition to %j follows its style", (text, expected) => {
  expect(applyEdit(text, [["b"], [2]])).toBe(expected);
});

test("of two members with one name, the one that counts is edited", () => {
  expect(JSON.parse(applyEdit('{"a":{},"a":{}}', [["a", "b"], 1]))).toEqual({ a: { b: 1 } });
});

test("a block that is added and removed leaves text as it was", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom("a", " ", "\n")), fc.constantFrom("\n", "\r\n"), (pieces, eol) => {
      const text = pieces.join("").replaceAll("\n", eol);
      const added = appendBlock(text, "<\n>");
      expect(removeBlock(added, added.indexOf("<"), added.indexOf(">") + 1)).toBe(text);
    }),
    RUNS,
  );
});

test.each([
  '[s.ours]\ncommand = "old#er" # why\ntimeout = 9\n\n[s.ours.env]\nA = "1"\n\n[s.other]\nx = 1\n',
  '[ "s" . \'ours\' ]\r\ncommand = "old" # why\r\ntimeout = 9\r\nenv = { A = "1" }\r\n[s.other]\r\nx = 1',
  '[s]\nours = { command = "old", timeout = 9, env = { A = "1" } } # why\nother.x = 1\n',
  's.ours.command = "old" # why\ns.other.x = 1\ns.ours.timeout = 9\ns.ours.env.A = "1"\n',
])("TOML settings change however they are spelt: %j", (text) => {
  const edited = [
    [["s", "ours", "command"], ENTRY.command],
    [["s", "ours", "args"], ENTRY.args],
    [["s", "ours", "env", "B"], "2"],
  ].reduce(applyTomlEdit, text);
  expect(parseToml(edited)).toEqual({
    s: { ours: { ...ENTRY, timeout: 9, env: { A: "1", B: "2" } }, other: { x: 1 } },
  });
  expect(edited).toContain(" # why");

  const remove = [["s", "ours"], undefined];
  expect(parseToml([remove, remove].reduce(applyTomlEdit, edited))).toEqual({ s: { other: { x: 1 } } });
});

import { expect, test } from "vitest";
import { fitToCheckout } from "../../../src/core/memory/fit.ts";
import { recollect } from "../../../src/core/memory/recollection.ts";
import { applyEvent, ErrorRecord, getMemoryState } from "../../../src/core/memory/record.ts";
import { allFixes, fixState, isRetractedSince } from "../../../src/core/memory/stored-fixes.ts";
import { person, reported, sighted } from "../../support/events.ts";

const diff = (line: string) => `--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-old\n+${line}\n`;
const observed = (text: string, at: number, fields = {}) =>
  sighted({ type: "observed", at, fix: { text, kind: "code", diff: diff(text), command: "t" }, ...fields });
const held = (text: string, at: number, fields = {}) => reported({ held: { text, kind: "code" } }, { at, ...fields });
const cameBack = (checkout: string, presences: Record<number, string>, fields = {}) =>
  sighted({
    at: 100,
    witness: { checkout },
    presences: Object.entries(presences).map(([fixAt, presence]) => ({ fixAt: Number(fixAt), presence })),
    ...fields,
  });
const fold = (...events) => events.reduce(applyEvent, applyEvent(undefined, sighted()));
const fixesOf = (record) => allFixes(record).map((fix) => `${fix.text} ${fixState(fix)}`);

test("a new fix stands beside the others, and stronger evidence stays in front", () => {
  expect(fixesOf(fold(held("a", 1), observed("b", 2), held("c", 3), observed("d", 4), observed("b", 5)))).toEqual([
    "b confirmed",
    "d confirmed",
    "c confirmed",
    "a confirmed",
  ]);
});

test("returns condemn a reported fix, and only put an observed one in doubt", () => {
  const returns = ["x", "y", "z"].map((checkout) => cameBack(checkout, { 1: "present" }));
  expect(getMemoryState(fold(held("a", 1), ...returns))).toBe("anti_pattern");
  expect(getMemoryState(fold(observed("a", 1), ...returns))).toBe("unproven");
  const reportedAgain = reported({ held: observed("a", 1).fix }, { at: 50 });
  expect(getMemoryState(fold(observed("a", 1), returns[0], reportedAgain, ...returns))).toBe("unproven");
});

test("a return that another fix explains counts against none", () => {
  const both = [observed("a", 1), observed("b", 2)];
  expect(fixesOf(fold(...both, cameBack("x", { 1: "present", 2: "absent" })))).toEqual(["b confirmed", "a confirmed"]);
  expect(fixesOf(fold(...both, cameBack("x", { 1: "present", 2: "present" })))).toEqual(["b unproven", "a unproven"]);
  expect(fixesOf(fold(both[0], cameBack("x", { 1: "present" }), both[1]))).toEqual(["b confirmed", "a confirmed"]);
});

test("a sighting under a weak signature demotes nothing", () => {
  const signature = "v2:weak-a";
  expect(getMemoryState(fold(held("a", 1), cameBack("x", { 1: "present" }, { signature })))).toBe("confirmed");
});

test("a verdict, a correction and a retraction touch only the fix that they name", () => {
  const both = [observed("a", 1), observed("b", 2)];
  const event = (type: string, fields) => sighted({ type, at: 9, by: person("reviewer"), ...fields });
  expect(fixesOf(fold(...both, event("judged", { held: false, fixAt: 2 })))).toEqual(["a confirmed", "b anti_pattern"]);
  expect(fixesOf(fold(...both, event("retracted", { fixAt: 2 })))).toEqual(["a confirmed"]);
  const correction = event("corrected", { fixAt: 1, fix: { text: "c", kind: "code" } });
  expect(fixesOf(fold(...both, correction))).toEqual(["c confirmed", "b confirmed"]);
});

const retracted = (fixAt: number, at: number, fields = {}) => sighted({ type: "retracted", fixAt, at, ...fields });
const restored = (fixAt: number, at: number, fields = {}) => sighted({ type: "restored", fixAt, at, ...fields });

test("restored fixes have the state, evidence, holders and rank that they had", () => {
  const correction = sighted({ type: "corrected", at: 5, fixAt: 4, fix: { text: "e", kind: "code" } });
  const past = [observed("a", 1), observed("b", 2), held("c", 3), held("d", 4), correction];
  past.push(cameBack("x", { 1: "present" }));
  const before = allFixes(fold(...past));
  for (const times of [[1], [2], [3], [5], [2, 3], [3, 2], [1, 2, 3]]) {
    const undone = [...times.map((at) => retracted(at, 200)), ...times.map((at) => restored(at, 300))];
    const record = fold(...past, ...undone);
    expect(
      allFixes(record).map((fix) => ({ ...fix, restored: undefined })),
      times.join(),
    ).toEqual(before);
    expect(record.earlierFixes).toMatchObject([{ text: "d", ended: "replaced" }]);
  }
});

test("a restored fix stays behind a stronger one, takes the place of a weaker copy, and pushes none out", () => {
  const restoredAfter = (first, ...since) => fold(first, retracted(1, 2), ...since, restored(1, 99));
  expect(fixesOf(restoredAfter(held("a", 1), observed("b", 3)))).toEqual(["b confirmed", "a confirmed"]);
  const copy = reported({ held: { text: "copy", kind: "code", diff: diff("a") } }, { at: 3 });
  expect(allFixes(restoredAfter(observed("a", 1), copy))).toMatchObject([{ at: 1, evidence: "observed" }]);
  expect(allFixes(restoredAfter(held("a", 1), held("a", 3)))).toMatchObject([{ at: 3 }]);
  const ten = Array.from({ length: 10 }, (_, index) => held(`fix ${index}`, 3 + index));
  expect(fixesOf(restoredAfter(held("a", 1), ...ten))).toEqual(fixesOf(fold(...ten)));
});

test("an imported retraction or restoring does not undo a later one", () => {
  const imported = { origin: { source: "elsewhere", seq: 1 } };
  expect(fixesOf(fold(held("a", 1), retracted(1, 5), restored(1, 3, imported)))).toEqual([]);
  expect(fixesOf(fold(held("a", 1), retracted(1, 4), restored(1, 5), retracted(1, 3, imported)))).toEqual([
    "a confirmed",
  ]);
});

test("a stored retraction with only its time and digest opens, and still keeps its fix out", () => {
  const stored = fold(observed("a", 1), retracted(1, 2));
  const [{ whole, retraction, ...entry }] = stored.earlierFixes;
  const earlierFixes = [{ ...entry, retraction: { at: retraction.at, change: retraction.change } }];
  const record = ErrorRecord.parse({ ...stored, earlierFixes });
  expect(recollect(record, 3).earlier_fixes).toMatchObject([{ ended: "retracted" }]);
  expect(isRetractedSince(record, whole, 1)).toBe(true);
});

test("replaced fixes never crowd a retracted one out of the history, which stays bounded", () => {
  const large = Array.from({ length: 30 }, (_, index) => held(`${index} ${"x".repeat(30_000)}`, 10 + index));
  const record = fold(held("a", 1), retracted(1, 2), ...large);
  expect(JSON.stringify(record.earlierFixes).length).toBeLessThan(220_000);
  expect(fixesOf(applyEvent(record, restored(1, 99)))).toContain("a confirmed");
});

test("fixes of one moment have a time each, and past ten the last become history", () => {
  const record = fold(...Array.from({ length: 12 }, (_, index) => held(`fix ${index}`, 1)));
  expect(new Set(allFixes(record).map(({ at }) => at)).size).toBe(10);
  expect(record.earlierFixes.map(({ text }) => text)).toEqual(["fix 1", "fix 0"]);
});

test("the fix whose faulty lines are in the checkout leads, with its own state", () => {
  const known = recollect(fold(observed("a", 1), observed("b", 2), cameBack("x", { 1: "present" })), 0);
  const found = [
    { patch: diff("a"), presence: { presence: "absent", applies: true } },
    { patch: diff("b"), presence: { presence: "present" } },
  ];
  expect(fitToCheckout(known, [])).toMatchObject({ state: "confirmed", fix: { text: "b" } });
  expect(fitToCheckout(known, found)).toMatchObject({
    state: "unproven",
    fix: { text: "a", presence: "absent" },
    other_fixes: [{ text: "b", state: "confirmed", presence: "present", diff: diff("b") }],
  });
});

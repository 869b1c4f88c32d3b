import { expect, test } from "vitest";
import { fitToCheckout } from "../../../src/core/memory/fit.ts";
import { recollect } from "../../../src/core/memory/recollection.ts";
import { applyEvent } from "../../../src/core/memory/record.ts";
import { allFixes, fixState } from "../../../src/core/memory/stored-fixes.ts";
import { person, reported, sighted } from "../../support/events.ts";

/** "a+b" changes a.js and b.js. */
const diff = (name: string) =>
  name
    .split("+")
    .map((part) => `--- a/${part}.js\n+++ b/${part}.js\n@@ -1 +1 @@\n-old\n+${part}\n`)
    .join("");
const proof =
  (controlled: boolean | undefined) =>
  (text: string, at: number, fields = {}) =>
    sighted({
      type: "observed",
      at,
      fix: { text, kind: "code", diff: diff(text), command: "t", controlled },
      ...fields,
    });
const [controlled, uncontrolled, released] = [proof(true), proof(false), proof(undefined)];
const held = (text: string, at: number, kind = "code") => reported({ held: { text, kind } }, { at });
const cameBack = (fixAt: number) => sighted({ at: 50, presences: [{ fixAt, presence: "present" }] });
const condemned = (fixAt: number) => sighted({ type: "judged", at: 50, held: false, fixAt });
const fold = (...events) => events.reduce(applyEvent, applyEvent(undefined, sighted()));
const order = (...events) => allFixes(fold(...events)).map(({ text }) => text);
const states = (...events) => allFixes(fold(...events)).map((fix) => `${fix.text} ${fixState(fix)}`);
const INSTALL = held("npm ci", 1, "action");

test("controlled comes before observed, and observed before a later report", () => {
  const events = [uncontrolled("a", 1), controlled("b", 2), held("c", 3), released("d", 4)];
  const { fix, other_fixes } = recollect(fold(...events), 0);
  expect([fix, ...other_fixes].map((each) => [each.text, each.controlled])).toEqual([
    ["b", true],
    ["d", false],
    ["a", false],
    ["c", undefined],
  ]);
});

test("a fix with no control stays behind a confirmed one, whatever holds again", () => {
  const both = [INSTALL, uncontrolled("css", 2)];
  expect(order(...both, uncontrolled("css", 3))).toEqual(["npm ci", "css"]);
  expect(order(...both, held("npm ci", 3, "action"))).toEqual(["npm ci", "css"]);
  expect(order(...both, held("other", 3))).toEqual(["other", "npm ci", "css"]);
  expect(order(...both, controlled("css", 3))).toEqual(["css", "npm ci"]);
  expect(order(INSTALL, released("css", 2))).toEqual(["css", "npm ci"]);
});

test("a fix with no control stays behind the one whose return it explains, ends no anti-pattern, and takes nobody's room", () => {
  const a = controlled("a", 1);
  expect(states(a, cameBack(1), uncontrolled("b", 60))).toEqual(["a confirmed", "b confirmed"]);
  expect(states(a, cameBack(1), controlled("b", 60))).toEqual(["b confirmed", "a confirmed"]);
  expect(states(a, condemned(1), uncontrolled("b", 60))).toEqual(["b confirmed", "a anti_pattern"]);
  expect(states(a, condemned(1), uncontrolled("a", 60))).toEqual(["a anti_pattern"]);
  const full = [...Array.from({ length: 10 }, (_, at) => held(`fix ${at}`, at)), condemned(0)];
  expect(fold(...full, uncontrolled("b", 60))).toEqual(fold(...full));
});

test("a controlled proof upgrades the same fix, and only a person's no undoes that", () => {
  const upgraded = [uncontrolled("a", 1), controlled("a", 2)];
  const { fix } = uncontrolled("a", 0);
  for (const weaker of [uncontrolled("a", 60), reported({ held: fix }, { at: 60 })])
    expect(allFixes(fold(...upgraded, cameBack(1), weaker))).toMatchObject([{ at: 1, controlled: true, returns: [] }]);
  const restored = fold(...upgraded, condemned(1), sighted({ type: "judged", at: 60, held: true, fixAt: 1 }));
  expect(recollect(restored, 0).fix).toMatchObject({ evidence: "reported", controlled: undefined });
});

test("a controlled part of a fix with no control replaces it, in either order, and leaves no history", () => {
  for (const events of [
    [uncontrolled("a+b", 1), controlled("a", 2)],
    [released("a+b", 1), controlled("a", 2)],
    [controlled("a", 1), uncontrolled("a+b", 2)],
  ]) {
    const record = fold(...events);
    expect(allFixes(record)).toMatchObject([{ diff: diff("a"), controlled: true, at: 1 }]);
    expect(record.earlierFixes).toBeUndefined();
  }
  const by = person("teammate");
  expect(allFixes(fold(uncontrolled("a+b", 1), controlled("a", 2, { by })))).toMatchObject([{ by, at: 2 }]);
  expect(order(controlled("a+b", 1), controlled("a", 2))).toEqual(["a", "a+b"]);
  expect(order(uncontrolled("a+b", 1), controlled("a+c", 2))).toEqual(["a+c", "a+b"]);
  expect(order(controlled("a", 1), cameBack(1), uncontrolled("a+b", 60))).toEqual(["a", "a+b"]);
});

const APPLIES = { presence: "absent", applies: true };

test.each([
  ["an action", INSTALL, undefined, "npm ci"],
  ["a fix in words", held("Set PORT in .env", 1), undefined, "Set PORT in .env"],
  ["a controlled fix that applies", controlled("a", 1), APPLIES, "a"],
  ["a controlled fix that nobody looked for", controlled("a", 1), undefined, "a"],
  ["a fix that is present", controlled("a", 1), { presence: "present" }, "css"],
  ["a fix that does not apply", controlled("a", 1), { presence: "absent", applies: false }, "css"],
  ["a fix that has drifted", controlled("a", 1), { presence: "drifted" }, "css"],
])("a diff with no control that applies, after %s", (_, earlier, presence, lead) => {
  const found = [{ patch: diff("css"), presence: APPLIES }, ...(presence ? [{ patch: diff("a"), presence }] : [])];
  expect(fitToCheckout(recollect(fold(earlier, uncontrolled("css", 2)), 0), found).fix.text).toBe(lead);
});

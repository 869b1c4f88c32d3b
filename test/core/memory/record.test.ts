import fc from "fast-check";
import { expect, test } from "vitest";
import { guessFixKind } from "../../../src/core/memory/advice.ts";
import { isTrusted, recollect } from "../../../src/core/memory/recollection.ts";
import { applyEvent, getMemoryState } from "../../../src/core/memory/record.ts";
import { person, reported, sighted } from "../../support/events.ts";

const WEEK = 7 * 24 * 60 * 60 * 1000;
const held = (text: string, fields = {}) => reported({ held: { text, kind: "code" } }, fields);
const fold = (...events) => events.reduce(applyEvent, applyEvent(undefined, sighted()));

test("a failed fix is advice for one week", () => {
  const record = fold(held("fix"), reported({ failed: "fix" }));
  expect([recollect(record, WEEK - 1).failed_fixes.length, isTrusted(record, WEEK - 1)]).toEqual([1, false]);
  expect([recollect(record, WEEK).failed_fixes.length, isTrusted(record, WEEK)]).toEqual([0, true]);
});

test("a fix that holds after all leaves the failed list", () => {
  expect(fold(reported({ failed: "fix" }), held("fix")).failedFixes).toEqual([]);
});

test("having had the old fix is not having had its replacement", () => {
  const record = fold(held("old"), held("new", { by: person("teammate") }), sighted({ logId: "later" }));
  expect(getMemoryState(record)).toBe("confirmed");
});

test("a checkout whose state could not be told returns at most once", () => {
  const witnesses = [{ checkout: "c" }, { checkout: "c" }, { checkout: "c", tree: "t" }];
  expect(getMemoryState(fold(held("fix"), ...witnesses.map((witness) => sighted({ witness }))))).toBe("unproven");
});

test("whatever happens, sightings are counted exactly, and only a sighting demotes, one step at a time", () => {
  const by = fc.constantFrom(person("a"), person("b"));
  const text = fc.constantFrom("x", "y");
  const event = fc.oneof(
    fc
      .record({ by, logId: fc.uuid(), witness: fc.constantFrom({}, { checkout: "c" }, { checkout: "c", tree: "t" }) })
      .map(sighted),
    fc.tuple(text, by).map(([fix, author]) => held(fix, { by: author })),
    text.map((failed) => reported({ failed })),
  );
  const STEPS = ["seen>confirmed", "unproven>confirmed", "anti_pattern>confirmed"];
  const DEMOTIONS = ["confirmed>unproven", "unproven>anti_pattern"];

  const holds = (events) => {
    let record = fold();
    for (const next of events) {
      const [before, after] = [getMemoryState(record), getMemoryState(applyEvent(record, next))];
      if (before !== after) expect(next.type === "sighted" ? DEMOTIONS : STEPS).toContain(`${before}>${after}`);
      record = applyEvent(record, next);
    }
    expect(record.seenCount).toBe(1 + events.filter(({ type }) => type === "sighted").length);
  };
  fc.assert(fc.property(fc.array(event, { maxLength: 30 }), holds), { seed: 1 });
});

test.each([
  ["npm install", "action"],
  ["Run `pip install -r requirements.txt`", "action"],
  ["$ sudo systemctl start redis", "action"],
  ["Start the database", "action"],
  ["npm install zod and import it in schema.ts", "code"],
  ["start = index + 1", "code"],
  ["install(plugin);", "code"],
  ["Start the loop at zero", "code"],
])("%s is %s", (text, kind) => {
  expect(guessFixKind(text)).toBe(kind);
});

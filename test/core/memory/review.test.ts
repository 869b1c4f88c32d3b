import { expect, test } from "vitest";
import { buildHistory } from "../../../src/core/journal/history.ts";
import { buildReviewEvent } from "../../../src/core/memory/outcomes.ts";
import { isTrusted } from "../../../src/core/memory/recollection.ts";
import { applyEvent, getMemoryState } from "../../../src/core/memory/record.ts";
import { person, reported, sighted } from "../../support/events.ts";

const DIFF = "--- a/a.js\r\n+++ b/a.js\r\n@@ -1 +1 @@\r\n-old\r\n+new\r\n";
const event = (type: string, fields = {}) => sighted({ type, by: person("reviewer"), at: 20, ...fields });
const observed = sighted({ type: "observed", at: 10, fix: { text: "proved", kind: "code", diff: DIFF, command: "t" } });
const corrected = (fields = {}) => event("corrected", { fix: { text: "better", kind: "code" }, ...fields });
const judged = (held: boolean, fixAt = 10) => event("judged", { held, fixAt });
const cameBack = sighted({ presence: "present", at: 15 });
const fold = (...events) => events.reduce(applyEvent, applyEvent(undefined, sighted()));

test("a correction replaces even an observed fix, as reported, and keeps nothing of its proof", () => {
  const { fix, earlierFixes } = fold(observed, corrected({ fix: { text: "better", kind: "code", diff: DIFF } }));
  expect(fix).toMatchObject({ text: "better", evidence: "reported", by: person("reviewer"), at: 20 });
  expect(fix.command).toBeUndefined();
  expect(earlierFixes).toMatchObject([{ evidence: "observed", ended: "replaced", by: person("author") }]);
});

test("a correction is trusted, even where the same words had failed", () => {
  expect(isTrusted(fold(observed, judged(false), reported({ failed: "better" }), corrected()), 30)).toBe(true);
});

test("an imported correction that is older than the fix is only history", () => {
  const record = fold(observed, corrected({ at: 5, origin: { source: "elsewhere", seq: 1 } }));
  expect(record).toMatchObject({ fix: { text: "proved" }, earlierFixes: [{ text: "better", ended: "outranked" }] });
});

test("yes confirms a fix under its author's name, and a proof that a person denied is not regained", () => {
  for (const [doubt, evidence] of [
    [cameBack, "observed"],
    [judged(false), "reported"],
  ]) {
    const record = fold(observed, doubt, judged(true));
    expect(getMemoryState(record)).toBe("confirmed");
    expect(record.fix).toMatchObject({ evidence, by: person("author"), at: 10 });
  }
  expect(fold(observed, judged(true)).fix.evidence).toBe("observed");
});

test("no condemns any fix at once, an action too, and is no sighting", () => {
  const action = reported({ held: { text: "npm ci", kind: "action" } }, { at: 10 });
  for (const fix of [observed, action]) {
    const record = fold(fix, event("watched", { page: "/" }), judged(false));
    expect([getMemoryState(record), record.seenCount, record.fix.watched]).toEqual(["anti_pattern", 1, undefined]);
  }
});

test("a verdict counts against no other fix, and only a correction stands without the events before it", () => {
  expect(fold(observed, corrected(), judged(false))).toEqual(fold(observed, corrected()));
  expect([corrected(), judged(true)].map((each) => getMemoryState(applyEvent(undefined, each)))).toEqual([
    "confirmed",
    "unseen",
  ]);
});

test("a change that the form left alone is kept as it was stored", () => {
  const correction = { text: "better", kind: "code", diff: DIFF.replaceAll("\r", "") };
  expect(buildReviewEvent({ fixAt: 10, correction }, fold(observed), 10)).toMatchObject({
    fix: { diff: DIFF },
    fixAt: 10,
  });

  const edits = [{ file: "a.js", old_string: "old", new_string: "new" }];
  const edited = fold(reported({ held: { text: "edited", kind: "code", edits } }, { at: 10 }));
  expect(buildReviewEvent({ fixAt: 10, correction }, edited, 20).fix).toEqual({ text: "better", kind: "code", edits });
});

test("saying what memory says already is no event, so a proof is not lost by saving it unchanged", () => {
  const correction = { text: "proved", kind: "code", diff: DIFF };
  expect(buildReviewEvent({ fixAt: 10, correction }, fold(observed), 20)).toBeUndefined();
  expect(buildReviewEvent({ fixAt: 10, held: true }, fold(observed), 20)).toBeUndefined();
  expect(buildReviewEvent({ fixAt: 10, held: false }, fold(observed, judged(false)), 20)).toBeUndefined();
});

test("both are part of an error's history", () => {
  expect(buildHistory([corrected(), judged(false)])).toMatchObject([
    { kind: "corrected", fix: "better", author: "reviewer@example.com" },
    { kind: "judged", result: "failed" },
  ]);
});

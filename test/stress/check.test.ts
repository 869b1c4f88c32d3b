import { expect, test } from "vitest";
import { check } from "../../scripts/stress/check.ts";
import { readOptions } from "../../scripts/stress/options.ts";

const view = (state: string, seen: number, fix?: string, failed: string[] = []) => ({ state, seen, fix, failed });
const write = (id: string, kind: string, sentAt: number, more = {}) => ({ id, subject: "bug", kind, sentAt, ...more });

/** An error is seen, fixed and seen again. Of two calls that got no answer, one took effect. */
function honestRun() {
  const end = () => new Map([["bug", view("unproven", 2, "fix", ["bad fix"])]]);
  return {
    writes: [
      write("first", "sighting", 0, { acknowledgedAt: 1, before: view("unseen", 0) }),
      write("bad fix", "failed fix", 2, { acknowledgedAt: 3 }),
      write("fix", "code fix", 4, { acknowledgedAt: 6 }),
      write("landed", "sighting", 10),
      write("vanished", "sighting", 11),
      write("turned away", "sighting", 12, { isRefused: true }),
    ],
    reads: [{ subject: "bug", sentAt: 7, answeredAt: 8, view: view("confirmed", 1, "fix", ["bad fix"]) }],
    stored: ["first", "bad fix", "fix", "landed"],
    objects: end(),
    rebuilt: end(),
  };
}

function problemsAfter(doctor) {
  const run = honestRun();
  doctor(run);
  return check(run, run).map((problem) => problem.split(":")[0]);
}

function endAs(run, end) {
  for (const held of [run.objects, run.rebuilt]) held.set("bug", end);
}

test("an honest history passes, whether or not an unanswered call took effect", () => {
  expect(problemsAfter(() => {})).toEqual([]);
  const bothLanded = (run) => {
    run.stored.push("vanished");
    endAs(run, view("anti_pattern", 3, "fix", ["bad fix"]));
  };
  expect(problemsAfter(bothLanded)).toEqual([]);
});

test("a read during a write may show it or not", () => {
  for (const seen of [view("seen", 1, undefined, ["bad fix"]), view("confirmed", 1, "fix", ["bad fix"])]) {
    expect(problemsAfter((run) => Object.assign(run.reads[0], { sentAt: 5, view: seen }))).toEqual([]);
  }
});

test.for([
  ["lost", (run) => Object.assign(run.writes[4], { acknowledgedAt: 13 })],
  [
    "repeated",
    (run) => {
      run.stored.push("landed");
      endAs(run, view("anti_pattern", 3, "fix", ["bad fix"]));
    },
  ],
  ["stored though refused", (run) => Object.assign(run.writes[3], { isRefused: true })],
  ["invented", (run) => run.stored.push("nobody's")],
  ["reordered", (run) => run.stored.splice(1, 2, "fix", "bad fix")],
  ["wrong answer to first", (run) => Object.assign(run.writes[0], { before: view("seen", 1) })],
  ["impossible read", (run) => Object.assign(run.reads[0], { view: view("seen", 1, undefined, ["bad fix"]) })],
  ["impossible read", (run) => Object.assign(run.reads[0], { view: view("unproven", 2, "fix", ["bad fix"]) })],
  ["object differs from the model", (run) => endAs(run, view("unproven", 3, "fix", ["bad fix"]))],
  ["object differs from the model", (run) => endAs(run, view("confirmed", 2, "fix", ["bad fix"]))],
  ["rebuild differs from the object", (run) => run.rebuilt.set("bug", view("unproven", 2, "fix"))],
])("a doctored history is caught: %s", ([problem, doctor]) => {
  expect(problemsAfter(doctor)).toEqual([problem]);
});

test("flags override the short run's sizes, and a bad one is named", () => {
  expect(readOptions(["--short", "--kills", "2"])).toMatchObject({ short: true, kills: 2, workspaces: 8 });
  expect(() => readOptions(["--minutes", "forever"])).toThrow("--minutes");
  expect(() => readOptions(["--only", "both"])).toThrow("--only");
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY } from "../support/cli.ts";
import { trace } from "../support/projects.ts";
import { transferUser } from "./transfer-support.ts";

// Histories of version 1, in which one signature stood for two bugs, or two for one. A backup is signed as an upgrade is.

const [HEADER, PROJECT] = readFileSync(join(REPOSITORY, "test/fixtures/released/0.2.0/backup.jsonl"), "utf8").split(
  "\n",
);
const PROJECT_ID = JSON.parse(PROJECT).id;
const shop = { project: "shop" };
const [ONE, TWO] = [trace("price"), trace("stock")];
const OTHER = { signature: `v1:${"b".repeat(32)}` };
const SESSION = "0c6f4b6e-6f0e-4d4a-9a55-0d6a3a1f7c11";
const START = 1_700_000_000_000;

const log = (id: number) => `log_${PROJECT_ID.slice(4)}${String(id).padStart(16, "0")}`;
const about = (text: string) => ({ text, headline: text.split("\n")[0] });
const fix = (text: string) => ({ text, kind: "code" });
const seen = (text: string, id: number, fields = {}) => ({
  ...about(text),
  type: "sighted",
  logId: log(id),
  witness: { checkout: `c${id}` },
  filesRead: [],
  engine: "evidence",
  offered: [],
  ...fields,
});
const held = (id: number, text: string, fields = {}) => ({
  type: "reported",
  logId: log(id),
  report: { result: "worked" },
  lesson: { held: fix(text) },
  ...fields,
});
const proved = (error: string, text: string, fields = {}) => ({
  ...about(error),
  type: "observed",
  proofId: text,
  fix: { ...fix(text), command: "npm test" },
  ...fields,
});
const journaled = (text: string, taught?: string) => ({
  ...about(text),
  type: "journaled",
  sessionId: SESSION,
  entryId: taught ?? "",
  lesson: taught && { held: fix(taught) },
});
const retracted = { type: "retracted" };
const corrected = { ...about("Error"), type: "corrected", fix: fix("c") };
const present = { presence: "present" };

/** Each event's time is `START` and its place in the list. */
async function restored(history, ...rows) {
  const events = history.map((event, index) => ({
    kind: "event",
    project_id: PROJECT_ID,
    event: {
      signature: `v1:${"a".repeat(32)}`,
      by: { id: "usr_1", email: "first@example.com" },
      at: START + index,
      origin: { source: "ws_1/prj_1", seq: index + 1 },
      ...event,
    },
  }));
  const lines = [...events, ...rows, { kind: "end", rows: events.length + rows.length + 1 }];
  const dev = await transferUser();
  const backup = [HEADER, PROJECT, ...lines.map((line) => JSON.stringify(line)), ""].join("\n");
  expect(await dev.importFile(backup)).toMatchObject({ code: 0 });
  return dev;
}

async function fixesOf(dev) {
  const answers = await Promise.all([ONE, TWO].map((text) => dev.lookup(text, shop)));
  return answers.map(({ fix, state, other_fixes = [] }) =>
    [...(fix ? [{ ...fix, state }] : []), ...other_fixes].map((each) => `${each.text} ${each.state}`).join(", "),
  );
}

const outranked = [proved(ONE, "a"), seen(TWO, 1), held(1, "b")];
const shared = [seen(ONE, 1), held(1, "a"), seen(TWO, 2, { presence: "absent" }), held(2, "a")];

test.each([
  ["a retraction is of the proved fix, not of a later report", [...outranked, retracted], ["", "b confirmed"]],
  ["so is a correction", [...outranked, corrected], ["c confirmed", "b confirmed"]],
  [
    "but a report had replaced a proved fix that came back",
    [proved(ONE, "a"), seen(TWO, 1, present), held(1, "b"), retracted],
    ["a confirmed", ""],
  ],
  ["a fix that held for both bugs is retracted for both", [...shared, retracted], ["", ""]],
  [
    "and rejected for both",
    [...shared, { type: "judged", held: false, fixAt: START + 1 }],
    ["a anti_pattern", "a anti_pattern"],
  ],
  [
    "returns count against the fix that stood, not the one that it replaced",
    [seen(ONE, 1), held(1, "a"), held(1, "b"), seen(ONE, 2, present), seen(ONE, 3, present)],
    ["a confirmed, b anti_pattern", ""],
  ],
  [
    "of two records that are now one, a return touches only its own fix",
    [seen(ONE, 1), held(1, "a"), seen(ONE, 2, OTHER), held(2, "b", OTHER), seen(ONE, 3, present)],
    ["b confirmed, a unproven", ""],
  ],
  [
    "a fix that both had outlasts a retraction in one",
    [seen(ONE, 1), held(1, "a"), seen(ONE, 2, OTHER), held(2, "a", OTHER), retracted],
    ["a confirmed", ""],
  ],
  [
    "and a condemned fix outlasts a new one in the other",
    [seen(ONE, 1), held(1, "a"), seen(ONE, 2, present), seen(ONE, 3, present), proved(ONE, "b", OTHER)],
    ["b confirmed, a anti_pattern", ""],
  ],
  [
    "a session in its own words stays with the error that it was opened on",
    [
      seen(ONE, 1),
      journaled("Error: checkout fails\nsince Monday"),
      journaled("Error: checkout fails\nsince Monday", "a"),
    ],
    ["a confirmed", ""],
  ],
  [
    "a first fix that a person wrote is for the text that the page showed",
    [seen(ONE, 1), seen(TWO, 2), corrected],
    ["c confirmed", ""],
  ],
  [
    "a fix that both had outlasts a correction in one",
    [seen(ONE, 1), held(1, "a"), seen(ONE, 2, OTHER), held(2, "a", OTHER), corrected, retracted],
    ["a confirmed", ""],
  ],
  [
    "an older session's copy of a fix does not hide it from a retraction",
    [seen(ONE, 1), held(1, "a"), held(1, "b"), held(1, "a"), { ...journaled(ONE, "a"), at: START + 2 }, retracted],
    ["", ""],
  ],
  ["a proof needs no log", [proved(ONE, "a", { logId: log(9) })], ["a confirmed", ""]],
])("%s", async (_name, history, expected) => {
  const dev = await restored(history);
  expect(await fixesOf(dev)).toEqual(expected);
  const next = await transferUser();
  await next.importFile(await dev.backup());
  expect(await fixesOf(next)).toEqual(expected);
});

test.each([
  [[retracted], ""],
  [[{ type: "judged", held: false, fixAt: START + 1 }], "a anti_pattern"],
  [[corrected], "c confirmed"],
  [[corrected, retracted], ""],
])("forgetting one bug leaves what was said of the fix that it shared: %j", async (said, expected) => {
  const dev = await restored([...shared, ...said]);
  const { signature } = await dev.lookup(ONE, shop);
  expect(await dev.cli("memory", "forget", signature, "--project", "shop")).toMatchObject({ code: 0 });
  const backup = await dev.backup();
  expect(backup).not.toContain("price");
  const next = await transferUser();
  await next.importFile(backup);
  expect([await fixesOf(dev), await fixesOf(next)]).toEqual([
    ["", expected],
    ["", expected],
  ]);
});

test("deleting a session removes the copies of its fix from every bug that shared its signature", async () => {
  const session = JSON.parse(
    readFileSync(join(REPOSITORY, "test/fixtures/released/0.2.0/backup.jsonl"), "utf8")
      .split("\n")
      .find((line) => line.startsWith('{"kind":"session"')),
  );
  const row = { ...session, id: SESSION, signature: `v1:${"a".repeat(32)}` };
  const taught = "Unset the staging flag";
  const copy = [seen(TWO, 1, { offered: [fix(taught)] }), held(1, taught)];
  const dev = await restored([journaled(ONE), journaled(ONE, taught), ...copy], row);
  expect(await fixesOf(dev)).toEqual([`${taught} confirmed`, `${taught} confirmed`]);
  await dev.remove(SESSION);
  expect(await fixesOf(dev)).toEqual(["", ""]);
  expect(await dev.backup()).not.toContain(taught);
});
